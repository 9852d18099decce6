"""Stand-ins for the programs that scripts call beside the compiler."""
