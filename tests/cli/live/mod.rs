//! Running servers: capture, the proxy and the two vantage points.

mod capture;
mod client;
mod hook;
mod mock;
mod observe;
mod proxy;
mod sdk;
mod spawn;
mod wrap;
