//! Prints the descriptors as JSON. `./dev dist` runs this, and puts the output beside the page's module.

fn main() -> serde_json::Result<()> {
    serde_json::to_writer(std::io::BufWriter::new(std::io::stdout()), &dryload_analysis::build_descriptors())
}
