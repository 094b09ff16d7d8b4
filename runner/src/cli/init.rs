//! `rir-lit init`: a suite to start from.

use std::fs;
use std::path::PathBuf;

use super::Exit;
use crate::error::{Error, Result};
use crate::report::print;

const FILES: [(&str, &str); 2] =
    [("lit.yaml", include_str!("starter/lit.yaml")), ("first.ll", include_str!("starter/first.ll"))];
/// A `lit.yaml` beside one of these would hide it.
const PYTHON_CONFIGS: [&str; 4] = ["lit.cfg.py", "lit.cfg", "lit.site.cfg.py", "lit.site.cfg"];

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  rir-lit init tests && rir-lit tests")]
pub(super) struct InitArgs {
    /// The suite's folder, which is created if need be
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

pub(super) fn run(InitArgs { folder }: &InitArgs) -> Result<Exit> {
    let mut in_the_way = FILES.map(|(name, _)| name).into_iter().chain(PYTHON_CONFIGS).map(|name| folder.join(name));
    if let Some(path) = in_the_way.find(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::new(format!("{} exists already, so nothing was written", path.display())));
    }
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    for (name, contents) in FILES {
        let path = folder.join(name);
        fs::write(&path, contents).map_err(Error::io("write", &path))?;
        print(&format!("Wrote {}\n", path.display()));
    }
    print(&format!("Run the suite with: rir-lit {}\n", rir_shell::quote(&folder.to_string_lossy())));
    Ok(Exit::Green)
}
