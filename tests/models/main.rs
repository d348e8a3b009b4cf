//! The shipped models and the training that makes them.

mod figures;
mod gradients;
mod localisation;
mod mortgage;
mod shipped;
mod teaching;
mod training;

#[path = "../../models/rebuild/collateral/network.rs"]
mod network;
#[path = "../../models/rebuild/collateral/tile/mod.rs"]
mod tile;
