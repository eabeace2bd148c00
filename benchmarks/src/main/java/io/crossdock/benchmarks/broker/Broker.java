package io.crossdock.benchmarks.broker;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A running broker under test. Closing it stops it and deletes its data, if we started it. */
public interface Broker extends AutoCloseable {
    /** Starts a broker with no data. */
    interface Starter {
        /** {@code javaOptions} are those that the workload itself prescribes for Crossdock. */
        Broker start(String javaOptions) throws IOException, InterruptedException;

        /** Crossdock, with its TLS ports open. */
        default Broker startWith(SelfSigned identity) throws IOException, InterruptedException {
            throw new BenchmarkFailure(
                    "this workload gives Crossdock a certificate, so it takes no --address or --peer");
        }

        /** Crossdock, with a server beside it. */
        default AccompaniedBroker startWith(AccompaniedBroker.Companion companion)
                throws IOException, InterruptedException {
            throw new BenchmarkFailure(
                    "this workload starts Crossdock with a second server, so it takes no --address or --peer");
        }

        /** {@code delay} is added each way between the nodes. */
        default CrossdockCluster startCluster(Duration delay) throws IOException, InterruptedException {
            throw new BenchmarkFailure(
                    "this workload starts a cluster of Crossdock's, so it takes no --address or --peer");
        }
    }

    InetSocketAddress address(Protocol protocol);

    /** One for each node. */
    default List<InetSocketAddress> addresses(Protocol protocol) {
        return List.of(address(protocol));
    }

    /** Null for a broker whose process we do not know. */
    @Nullable
    BrokerProcess process();

    /** How long the last start took. */
    default Duration timeToReady() {
        throw new BenchmarkFailure("this workload times a start, so it cannot run against an address");
    }

    /** Stops the broker cleanly, and starts it on the same data. */
    default void restart() throws IOException, InterruptedException {
        throw new BenchmarkFailure(
                "this workload restarts the broker, which works only with --only ours or its own baseline");
    }

    @Override
    default void close() throws IOException {}
}
