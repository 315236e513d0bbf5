//! What `make bench`, `make bench-support` and `make chaos` run.

use std::env;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use pombo_bench::{bench, chaos};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `pombo` beside this program against a private Postgres and RabbitMQ, with their data in TMPDIR.
#[derive(Parser)]
enum Command {
    /// Measures throughput, latency and cost
    Bench(bench::Options),
    /// Times imports, searches and retractions among 5,000 tenants
    Support(bench::support::Options),
    /// Injects faults, and audits what was delivered
    Chaos(chaos::Options),
}

// One thread leaves the other cores to what is measured, and never pays to wake another.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let command = Command::parse();
    let binary = env::current_exe()?.with_file_name("pombo");
    ensure!(binary.is_file(), "{} is missing; build the whole workspace", binary.display());
    rlimit::increase_nofile_limit(u64::MAX)?;
    let run = async {
        match command {
            Command::Bench(options) => {
                let report = bench::run(&binary, &options).await?;
                print!("{report}");
                ensure!(report.is_sound(), "deliveries were missing or duplicated");
            }
            Command::Support(options) => print!("{}", bench::support::run(&binary, &options).await?),
            Command::Chaos(options) => {
                let report = chaos::run(&binary, &options).await?;
                print!("{report}");
                ensure!(report.findings.is_empty(), "the audit failed");
            }
        }
        Ok(())
    };
    // Dropping the run stops its servers and removes their data.
    tokio::select! {
        outcome = run => outcome,
        _ = tokio::signal::ctrl_c() => bail!("interrupted"),
    }
}
