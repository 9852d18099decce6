"""Register-level vector functions on dav-3510: the tables that their library and their header are made from."""
