//! Working out and opening a command's redirections.

use std::fs::{File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc::{self, RecvTimeoutError};

use crate::state::{Abort, is_our_trouble};
use crate::syntax::{Dialect, Redirect, RedirectOperator, Word};
use crate::whole_file::{self, TICK, Wait};
use crate::{Session, glob};

pub(crate) struct OpenFile {
    pub file: File,
    pub path: PathBuf,
    /// It is a named pipe, or a device that is read.
    pub may_block: bool,
}

impl OpenFile {
    pub fn write(&self, bytes: &[u8], wait: Wait<'_>) -> io::Result<()> {
        match self.may_block {
            true => whole_file::write_to_pipe(self.file.as_fd(), bytes, wait),
            false => (&self.file).write_all(bytes),
        }
    }
}

/// Where one of a command's two outputs goes.
#[derive(Clone)]
pub(crate) enum Output<F = Rc<OpenFile>> {
    /// Where stdout goes by default: to the next command, or else the transcript.
    Onward,
    /// The transcript's stderr.
    Stderr,
    File(F),
}

pub(crate) struct Redirections {
    pub stdin: Option<OpenFile>,
    pub stdout: Output,
    pub stderr: Output,
}

impl Default for Redirections {
    fn default() -> Self {
        Self { stdin: None, stdout: Output::Onward, stderr: Output::Stderr }
    }
}

impl Redirections {
    /// As in lit, a file that a later redirection overrides is never opened.
    pub fn open(redirects: &[Redirect], dir: &Path, session: &Session<'_>) -> Result<Self, Abort> {
        use RedirectOperator::{Append, Duplicate, Read, Write, WriteBoth};
        let (mut stdin, mut stdout, mut stderr) = (None, Output::Onward, Output::Stderr);
        for redirect in redirects {
            match (redirect.descriptor, redirect.operator, redirect.target.text.as_str()) {
                (None, Read, _) => stdin = Some(redirect),
                (None, Write | Append, _) => stdout = Output::File(redirect),
                (None, Duplicate | WriteBoth, _) => (stdout, stderr) = (Output::File(redirect), Output::File(redirect)),
                (Some(2), Write | Append, _) => stderr = Output::File(redirect),
                (Some(2), Duplicate, "1") => stderr = stdout.clone(),
                (Some(2), Duplicate, "2") => {}
                (descriptor, operator, target) => {
                    let descriptor = descriptor.map(|number| number.to_string()).unwrap_or_default();
                    return Err(Abort::Refused(format!(
                        "Unsupported redirect: {descriptor}{}{target}",
                        operator.as_str()
                    )));
                }
            }
        }
        let shared = matches!((&stdout, &stderr), (Output::File(a), Output::File(b)) if std::ptr::eq(*a, *b));
        let open_output = |output| match output {
            Output::Onward => Ok(Output::Onward),
            Output::Stderr => Ok(Output::Stderr),
            Output::File(redirect) => open(redirect, dir, session).map(|file| Output::File(Rc::new(file))),
        };
        let stdin = stdin.map(|redirect| open(redirect, dir, session)).transpose()?;
        let stdout = open_output(stdout)?;
        let stderr = if shared { stdout.clone() } else { open_output(stderr)? };
        Ok(Self { stdin, stdout, stderr })
    }

    /// Opens the redirections from left to right, as bash does. Stops at a file that does not open, and also returns
    /// the message for it.
    pub fn open_in_order(
        redirects: &[Redirect],
        dir: &Path,
        session: &Session<'_>,
    ) -> Result<(Self, Option<String>), Abort> {
        use RedirectOperator::{Duplicate, Read, WriteBoth};
        let mut this = Self::default();
        for Redirect { descriptor, operator, target } in redirects {
            let (output, is_for_both) = match (operator, target.text.as_str()) {
                (Duplicate, "1") => (this.stdout.clone(), false),
                (Duplicate, "2") => (this.stderr.clone(), false),
                (_, name) => match open_path(*operator, dir.join(name), session)? {
                    Err(error) => return Ok((this, Some(format!("{name}: {error}\n")))),
                    Ok(open) if *operator == Read => {
                        this.stdin = Some(open);
                        continue;
                    }
                    Ok(open) => (Output::File(Rc::new(open)), matches!(operator, Duplicate | WriteBoth)),
                },
            };
            if is_for_both || *descriptor == Some(2) {
                this.stderr = output.clone();
            }
            if *descriptor != Some(2) {
                this.stdout = output;
            }
        }
        Ok((this, None))
    }

    pub fn writes_onward(&self) -> bool {
        matches!(self.stdout, Output::Onward) || matches!(self.stderr, Output::Onward)
    }

    /// Whether stdout and stderr go to the same place.
    pub fn is_merged(&self) -> bool {
        match (&self.stdout, &self.stderr) {
            (Output::File(a), Output::File(b)) => Rc::ptr_eq(a, b),
            (Output::Onward, Output::Onward) | (Output::Stderr, Output::Stderr) => true,
            _ => false,
        }
    }

    pub fn written_paths(&self) -> impl Iterator<Item = PathBuf> {
        let outputs = [&self.stdout, &self.stderr].into_iter().take(if self.is_merged() { 1 } else { 2 });
        outputs.filter_map(|output| if let Output::File(open) = output { Some(open.path.clone()) } else { None })
    }
}

fn open(redirect: &Redirect, dir: &Path, session: &Session<'_>) -> Result<OpenFile, Abort> {
    let path = target_path(&redirect.target, dir)?;
    let opened = match path.is_dir() {
        true => Err(io::ErrorKind::IsADirectory.into()),
        false => open_path(redirect.operator, path.clone(), session)?,
    };
    let mut open = opened.map_err(|error| Abort::Unresolved(format!("cannot open {}: {error}", path.display())))?;
    if redirect.operator == RedirectOperator::Append {
        // LLVM's streams ask a file for its position. Seeking fails on devices and pipes, where it does not matter.
        let _ = open.file.seek(SeekFrom::End(0));
    }
    Ok(open)
}

/// The inner error is about the file. The outer one is the shell's own trouble, and ends the script.
fn open_path(operator: RedirectOperator, path: PathBuf, session: &Session<'_>) -> Result<io::Result<OpenFile>, Abort> {
    let mut options = OpenOptions::new();
    match operator {
        RedirectOperator::Read => options.read(true),
        RedirectOperator::Append => options.append(true).create(true),
        _ => options.write(true).create(true).truncate(true),
    };
    let kind = path.metadata().map(|metadata| metadata.file_type());
    let is_fifo = kind.as_ref().is_ok_and(|kind| kind.is_fifo());
    let may_block = is_fifo || operator == RedirectOperator::Read && kind.is_ok_and(|kind| kind.is_char_device());
    match if is_fifo { open_fifo(options, path.clone(), session)? } else { options.open(&path) } {
        Err(error) if is_our_trouble(&error) => Err(error.into()),
        opened => Ok(opened.map(|file| OpenFile { file, path, may_block })),
    }
}

fn target_path(target: &Word, dir: &Path) -> Result<PathBuf, Abort> {
    match glob::expand(Dialect::Lit, target, dir)?.as_slice() {
        [name] => Ok(dir.join(name)),
        _ => Err(Abort::Refused("Unsupported: glob in redirect expanded to multiple files".into())),
    }
}

/// Opening a named pipe waits for its other end, and that must not outlast the time limit.
fn open_fifo(options: OpenOptions, path: PathBuf, session: &Session<'_>) -> Result<io::Result<File>, Abort> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(options.open(path)))?;
    loop {
        match receiver.recv_timeout(TICK) {
            Ok(opened) => return Ok(opened),
            Err(RecvTimeoutError::Timeout) if !session.is_stopped() => {}
            Err(_) => return Err(Abort::Stopped),
        }
    }
}
