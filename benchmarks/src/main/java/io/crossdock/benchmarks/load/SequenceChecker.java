package io.crossdock.benchmarks.load;

/** Checks that one consumer sees one producer's messages as 0, 1, 2 and so on. One thread at a time. */
public final class SequenceChecker {
    private final String consumer;
    private long received;

    public SequenceChecker(String consumer) {
        this.consumer = consumer;
    }

    public void accept(long sequence) {
        if (sequence != received) {
            String fault = sequence < received ? "a repeat" : "a gap or a swap";
            throw new BenchmarkFailure(
                    "%s expected message %d but got %d: %s".formatted(consumer, received, sequence, fault));
        }
        received++;
    }

    public long received() {
        return received;
    }
}
