"""`live apply` and `live rules`: a server's boards, families and webhooks as a file.

Whether a value is allowed, and whether two boards fit, is for the server's own code to say: here it is
either imported or asked for with a dry run.
"""
