//! CPU time and memory of a process and its descendants, and the CPU time of the machine, as Linux shows them.

use std::fs;
use std::time::{Duration, Instant};

/// `USER_HZ` is 100 on every Linux port.
const TICK: Duration = Duration::from_millis(10);

struct Process {
    pid: u32,
    parent: u32,
    /// The time of the children that the process has reaped.
    child_ticks: u32,
}

impl Process {
    fn parse(stat: &str) -> Option<Self> {
        let (pid, _) = stat.split_once(' ')?;
        // The command's name comes in brackets, and may hold spaces and brackets of its own.
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let field = |index: usize| fields.get(index)?.parse::<u32>().ok();
        let child_ticks = field(13)? + field(14)?;
        Some(Self { pid: pid.parse().ok()?, parent: field(1)?, child_ticks })
    }

    fn read(pid: u32) -> Option<Self> {
        Self::parse(&fs::read_to_string(format!("/proc/{pid}/stat")).ok()?)
    }

    /// The time of all its threads, ended ones too. Ticks would be too coarse for the idle connections of Postgres.
    #[cfg(target_os = "linux")]
    fn cpu(&self) -> Option<Duration> {
        let clock = nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(self.pid.cast_signed()));
        Some(clock.ok()?.now().ok()?.into())
    }

    #[cfg(not(target_os = "linux"))]
    fn cpu(&self) -> Option<Duration> {
        None
    }
}

/// Processes that are counted together. Without `/proc`, every figure is `None`.
pub struct Meter {
    roots: Vec<u32>,
    descendants: bool,
    started: Instant,
    cpu_at_start: Option<Duration>,
}

/// What a meter's processes have used since it started.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub elapsed: Duration,
    pub cpu: Option<Duration>,
    /// The most resident memory, in bytes, that any one of the processes has ever had.
    pub peak_memory: Option<u64>,
}

impl Meter {
    /// Meters `roots` and all that they have started.
    pub fn trees(roots: impl IntoIterator<Item = u32>) -> Self {
        Self::start(roots.into_iter().collect(), true)
    }

    /// Meters this process without the servers that it has started.
    pub fn own() -> Self {
        Self::start(vec![std::process::id()], false)
    }

    fn start(roots: Vec<u32>, descendants: bool) -> Self {
        let mut meter = Self { roots, descendants, started: Instant::now(), cpu_at_start: None };
        meter.cpu_at_start = meter.cpu();
        meter
    }

    pub fn read(&self) -> Usage {
        let cpu = self.cpu().zip(self.cpu_at_start).map(|(now, before)| now.saturating_sub(before));
        Usage { elapsed: self.started.elapsed(), cpu, peak_memory: self.memory("VmHWM:") }
    }

    /// The resident memory of the largest process, now.
    pub fn resident_memory(&self) -> Option<u64> {
        self.memory("VmRSS:")
    }

    fn cpu(&self) -> Option<Duration> {
        let of = |process: &Process| {
            let reaped = if self.descendants { TICK * process.child_ticks } else { Duration::ZERO };
            Some(process.cpu()? + reaped)
        };
        self.processes().iter().filter_map(of).reduce(|sum, time| sum + time)
    }

    fn memory(&self, field: &str) -> Option<u64> {
        let of = |process: &Process| {
            let status = fs::read_to_string(format!("/proc/{}/status", process.pid)).ok()?;
            let line = status.lines().find_map(|line| line.strip_prefix(field))?;
            Some(line.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
        };
        self.processes().iter().filter_map(of).max()
    }

    fn processes(&self) -> Vec<Process> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let all = entries.filter_map(|entry| Process::read(entry.file_name().to_str()?.parse().ok()?));
        let (mut members, mut others): (Vec<_>, Vec<_>) =
            all.partition(|process| self.roots.contains(&process.pid));
        let mut next = 0;
        while self.descendants && next < members.len() {
            let parent = members[next].pid;
            members.extend(others.extract_if(.., |process| process.parent == parent));
            next += 1;
        }
        members
    }
}

/// Meters all that the machine does, with the kernel's own threads and any other program.
pub struct MachineMeter {
    started: Instant,
    idle_at_start: Option<Idle>,
}

/// Linux times idleness exactly, while it only samples what a busy core does.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Idle {
    cores: u32,
    time: Duration,
}

impl Idle {
    fn parse(stat: &str) -> Option<Self> {
        let mut lines = stat.lines().filter(|line| line.starts_with("cpu"));
        let idle_and_iowait = lines.next()?.split_whitespace().skip(4).take(2);
        let ticks: u64 = idle_and_iowait.map(|field| field.parse::<u64>().ok()).sum::<Option<_>>()?;
        Some(Self {
            cores: lines.count() as u32,
            time: Duration::from_millis(ticks * TICK.as_millis() as u64),
        })
    }

    fn read() -> Option<Self> {
        Self::parse(&fs::read_to_string("/proc/stat").ok()?)
    }
}

impl MachineMeter {
    pub fn start() -> Self {
        Self { started: Instant::now(), idle_at_start: Idle::read() }
    }

    pub fn read(&self) -> Usage {
        let elapsed = self.started.elapsed();
        let busy = |(now, before): (Idle, Idle)| {
            (elapsed * now.cores).saturating_sub(now.time.saturating_sub(before.time))
        };
        Usage { elapsed, cpu: Idle::read().zip(self.idle_at_start).map(busy), peak_memory: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_name_with_brackets_does_not_shift_the_fields() {
        let process = Process::parse("42 (a) b (c) S 7 42 42 0 -1 0 9 9 9 9 100 20 3 4 20 0 1").unwrap();
        assert_eq!((process.pid, process.parent, process.child_ticks), (42, 7, 7));
    }

    #[test]
    fn a_core_that_waits_for_the_disk_is_idle() {
        let stat = "cpu  9 9 9 300 20 9 9\ncpu0 4 4 4 100 5 4 4\ncpu1 5 5 5 200 15 5 5\nintr 7\n";
        assert_eq!(Idle::parse(stat), Some(Idle { cores: 2, time: Duration::from_millis(3200) }));
    }
}
