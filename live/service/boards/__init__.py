"""Making and changing boards, and the steps that they take with time."""
