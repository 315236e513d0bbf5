//! `pombo completions`.

use tokio::process::Command;

use super::{file, run, tool};

#[tokio::test]
async fn bash_completes_an_option_of_a_tool() {
    let script = file(run(tool(&["completions", "bash"]), 0).await.stdout);
    let press_tab = r#"source "$0"; COMP_WORDS=(pombo listen --fa); COMP_CWORD=2; _pombo pombo --fa listen
                       echo "${COMPREPLY[@]}""#;

    let bash = Command::new("bash").args(["-c", press_tab]).arg(script.path()).output().await.unwrap();

    assert_eq!(String::from_utf8(bash.stdout).unwrap(), "--fail-first\n");
}
