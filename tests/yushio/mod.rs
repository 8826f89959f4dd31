//! yushio
