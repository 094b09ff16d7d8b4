//! A headless Chromium, driven with real keys and clicks through the DevTools protocol on a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::faults::eventually;
use crate::sandbox::Sandbox;

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    requests: u64,
    session: Option<Value>,
    page: String,
}

impl Browser {
    /// Opens the sandbox's `report.html`.
    pub fn open(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.isolated("sh");
        command.args([
            "-c",
            r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#,
            "sh",
            "--remote-debugging-pipe",
        ]);
        command.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
        command.args(["--disable-background-networking", "--disable-component-update", "--window-size=1500,900"]);
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        command.arg(format!("--user-data-dir={}", sandbox.outside("profile").display()));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let page = format!("file://{}", sandbox.path("report.html").display());
        let mut browser = Self { process, replies, requests: 0, session: None, page };
        browser.call(
            "Browser.grantPermissions",
            json!({"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}),
        );
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let mut attached = browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}));
        browser.session = Some(attached["sessionId"].take());
        browser.call("Runtime.enable", json!({}));
        browser.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        browser.load("");
        browser
    }

    /// An exception in the page's own script fails the test.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let mut request = json!({"id": self.requests, "method": method, "params": params});
        self.session.iter().for_each(|session| request["sessionId"] = session.clone());
        write!(self.process.stdin.as_ref().unwrap(), "{request}\0").unwrap();
        loop {
            let mut message = Vec::new();
            self.replies.read_until(0, &mut message).unwrap();
            assert_eq!(message.pop(), Some(0), "Chromium has ended; is it on PATH?");
            let mut message: Value = serde_json::from_slice(&message).unwrap();
            assert!(
                message["method"] != "Runtime.exceptionThrown" && message["error"].is_null(),
                "{method}: {message}"
            );
            if message["id"] == self.requests {
                return message["result"].take();
            }
        }
    }

    /// Loads the page afresh, as when a link with this ending is followed.
    pub fn load(&mut self, hash: &str) {
        for url in ["about:blank".to_owned(), format!("{}{hash}", self.page)] {
            self.call("Page.navigate", json!({"url": url}));
            self.until(&format!(
                "document.readyState == 'complete' && location.protocol == {:?}",
                &url[..=url.find(':').unwrap()]
            ));
        }
    }

    pub fn eval(&mut self, script: &str) -> Value {
        let mut reply =
            self.call("Runtime.evaluate", json!({"expression": script, "returnByValue": true, "awaitPromise": true}));
        assert!(reply["exceptionDetails"].is_null(), "{script}: {reply}");
        reply["result"]["value"].take()
    }

    pub fn until(&mut self, condition: &str) {
        let browser = std::cell::RefCell::new(self);
        eventually(condition, || browser.borrow_mut().eval(condition) == true);
    }

    /// The text of each element that `selector` matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let texts = self.eval(&format!("[...document.querySelectorAll({selector:?})].map((it) => it.textContent)"));
        serde_json::from_value(texts).unwrap()
    }

    /// Clicks the middle of the first element that `selector` matches and that holds `text`.
    pub fn click(&mut self, selector: &str, text: &str) {
        let element =
            format!("[...document.querySelectorAll({selector:?})].find((it) => it.textContent.includes({text:?}))");
        let at = self.eval(&format!(
            "{{ const box = {element}.getBoundingClientRect(); [box.x + box.width / 2, box.y + box.height / 2] }}"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1}),
            );
        }
    }

    pub fn press(&mut self, key: &str) {
        let code = [("Tab", 9), ("End", 35), ("ArrowUp", 38), ("ArrowDown", 40)]
            .iter()
            .find(|it| it.0 == key)
            .map_or(0, |it| it.1);
        for kind in ["rawKeyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({"type": kind, "key": key, "windowsVirtualKeyCode": code}));
        }
    }

    pub fn type_in(&mut self, text: &str) {
        text.chars().for_each(|letter| drop(self.call("Input.insertText", json!({"text": letter}))));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It ends, with its helpers, when its pipe closes.
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}
