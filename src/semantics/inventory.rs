//! Differences in inventories and host patterns.
