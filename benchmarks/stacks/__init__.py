"""The rows that have more than servers: a firewall, one resource of each kind, and a whole deployment."""
