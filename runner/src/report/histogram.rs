//! `--time-tests`: the slowest tests, and how the times are spread.

const BAR_WIDTH: usize = 40;

/// The line below a heading.
pub(super) fn rule() -> String {
    "-".repeat(BAR_WIDTH + 34)
}

/// Nothing if there are no times. They are in seconds, and above zero.
pub(super) fn render(times: &mut [(f64, String)], slowest: usize) -> String {
    times.sort_by(|a, b| b.0.total_cmp(&a.0));
    let Some(&(longest, _)) = times.first() else { return String::new() };
    let rule = rule();
    let mut text = format!("Slowest Tests:\n{rule}\n");
    text.extend(times.iter().take(slowest).map(|(seconds, name)| format!("{seconds:.2}s: {name}\n")));

    // The widest round step that gives at least ten rows.
    let magnitude = 10f64.powf((longest / 10.0).log10().floor());
    let step = [5.0, 2.0].map(|factor| factor * magnitude).into_iter().find(|step| longest / step >= 10.0);
    let step = step.unwrap_or(magnitude);
    let mut rows = vec![0; (longest / step) as usize + 1];
    times.iter().for_each(|(seconds, _)| rows[(seconds / step) as usize] += 1);

    let decimals = (-magnitude.log10()).round().max(0.0) as usize;
    let width = format!("{:.decimals$}", longest + step).len();
    let (all, digits) = (times.len(), times.len().to_string().len());
    let (range_width, count_width) = (2 * width + 3, 2 * digits + 1);
    text += &format!("\nTests Times:\n{rule}\n");
    text += &format!(
        "[{:^range_width$}] :: [{:^BAR_WIDTH$}] :: [{:^count_width$}]\n{rule}\n",
        "Range", "Percentage", "Count"
    );
    for (row, count) in rows.iter().enumerate().rev() {
        let (from, to, bar) = (row as f64 * step, (row + 1) as f64 * step, "*".repeat(BAR_WIDTH * count / all));
        text += &format!(
            "[{from:width$.decimals$}s,{to:width$.decimals$}s) :: [{bar:BAR_WIDTH$}] :: [{count:digits$}/{all}]\n"
        );
    }
    text + &rule + "\n"
}
