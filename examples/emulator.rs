//! Serves the Cosmos SDK's in-memory emulator, for local work. It is not Azure, and its charges mean nothing.
//!
//! Usage: cargo run --example emulator -- [ADDRESS] [PARTITIONS]

#[path = "../tests/support/emulator.rs"]
mod emulator;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let address = arguments.next().unwrap_or("127.0.0.1:8081".to_owned());
    let partitions = arguments.next().map_or(Ok(256), |count| count.parse())?;
    let emulator = emulator::Emulator::start(&address, partitions).await?;
    println!("VOTUM_COSMOS_ENDPOINT={}\nVOTUM_COSMOS_KEY={}", emulator.url, emulator::KEY);
    Ok(tokio::signal::ctrl_c().await?)
}
