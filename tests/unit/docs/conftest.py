import sys

# The reference is generated in the main environment. AWX's has no parser for Ansible's markup.
collect_ignore = ["test_reference.py"] if sys.version_info < (3, 11) else []
