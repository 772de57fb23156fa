//! What only AMD processors can compute.
