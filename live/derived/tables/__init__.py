"""All the SQL of derived boards."""
