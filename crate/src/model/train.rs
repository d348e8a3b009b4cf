//! Training with candle.
