"""Every option's name, default, limits and help, defined once for the library, the command line and the app."""
