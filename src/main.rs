use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Only this folder's file: one in a parent folder could belong to another project.
    if let Some(error) = dotenvy::from_path(".env").err().filter(|error| !error.not_found()) {
        // The parser's message quotes the line, which may hold a secret.
        match error {
            dotenvy::Error::LineParse(line, _) => {
                eprintln!(
                    "error: .env: cannot read the line for {}; put its value in quotes",
                    line.split(['=', ' ']).next().unwrap_or_default()
                );
            }
            error => eprintln!("error: .env: {error}"),
        }
        return ExitCode::FAILURE;
    }
    // SAFETY: no other thread has been started yet.
    unsafe {
        // The Cosmos SDK would otherwise call the cloud metadata address, from which Votum needs nothing.
        std::env::set_var("COSMOS_DISABLE_IMDS", "1");
        if std::env::var_os("RUST_LIB_BACKTRACE").is_none() {
            std::env::set_var("RUST_LIB_BACKTRACE", "0");
        }
        // An empty setting is an unset one, as templates and `.env` files write it.
        for (name, value) in std::env::vars_os() {
            if value.is_empty() && name.as_encoded_bytes().starts_with(b"VOTUM_") {
                std::env::remove_var(name);
            }
        }
    }
    votum::cli::main()
}
