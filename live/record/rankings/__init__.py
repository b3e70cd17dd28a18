"""Reading rankings from the record: archives, exports, search, surveys and history."""
