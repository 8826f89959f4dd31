//! Installing, removing and examining the plugin.
