package io.crossdock.benchmarks.load;

/** The run cannot give an honest figure. The message is shown to the user as it is. */
public final class BenchmarkFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    public BenchmarkFailure(String message) {
        super(message);
    }

    public BenchmarkFailure(String message, Throwable cause) {
        super(message, cause);
    }
}
