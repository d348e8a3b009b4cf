fn main() -> std::process::ExitCode {
    // Training must not depend on the machine's cores, and without this variable candle counts
    // them anew for every matrix product.
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("RAYON_NUM_THREADS", "1") };
    rushlight::cli::main()
}
