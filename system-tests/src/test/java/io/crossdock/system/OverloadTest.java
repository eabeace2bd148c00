package io.crossdock.system;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@link Overload} against the packaged broker. The default is a short run of one node in the smallest heap. */
class OverloadTest {
    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    static IntStream heaps() {
        return Arrays.stream(System.getProperty("overload.heaps", "128").split(",", -1))
                .mapToInt(Integer::parseInt);
    }

    @ParameterizedTest(name = "-Xmx{0}m")
    @MethodSource("heaps")
    void nothingIsCorruptedOrLostAndABystanderIsServed(int heapMib) throws Exception {
        long seed = Long.getLong("overload.seed", 1);
        try (SmallHeap nodes = new SmallHeap(broker, Integer.getInteger("load.nodes", 1), heapMib)) {
            LoadCases.run(
                    nodes,
                    "overload with seed " + seed,
                    load -> System.out.printf(
                            "%d MiB: %s%n",
                            heapMib,
                            new Overload(nodes, load.crowd(), seed).run(Integer.getInteger("overload.rounds", 3))));
        }
    }
}
