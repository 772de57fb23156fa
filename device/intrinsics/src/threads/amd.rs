//! What only AMD processors have for their threads.
