//! Many repositories, one loop and its dashboard.
