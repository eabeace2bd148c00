package io.crossdock.demo;

import io.crossdock.embed.Crossdock;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Defines the chain's queues and logs, and runs each of its clients on a thread until it is closed. */
public final class Bakery implements AutoCloseable {
    /** One oven reports here, for the visitor to find with {@code explain}. */
    public static final String MISTYPED_TOPIC = "bakery/harbour/ovn/2";

    static final List<String> SHOPS = List.of("harbour", "market");

    private static final Logger LOG = LoggerFactory.getLogger(Bakery.class);
    private static final long STOP_SECONDS = 5;

    /** Runs until its thread is interrupted. */
    @FunctionalInterface
    private interface Worker {
        void run() throws Exception;
    }

    private final ExecutorService threads = Executors.newCachedThreadPool();

    public static Crossdock.Builder declare(Crossdock.Builder broker) {
        Map<String, String> tooHot = Map.of("filter", "bakery/+/oven/+", "selector", "\"$.celsius\" > 238");
        Map<String, ?> orders = Map.of("topics", List.of("bakery/+/orders"), "maxDeliveries", 3, "retryDelay", "1s");
        Map<String, ?> alerts = Map.of("topics", List.of(tooHot), "maxMessages", 500, "overflow", "drop-oldest");
        return broker.log("sales", 3, "bakery/+/sales")
                .log("reports", 1)
                .declare("queues", "orders", orders)
                .declare("queues", "oven-alerts", alerts);
    }

    public Bakery(Crossdock broker) {
        start("ovens", () -> Ovens.run("127.0.0.1", broker.port("mqtt")));
        SHOPS.forEach(shop -> start("till", () -> new Till(broker.httpUrl(), shop).run()));
        start("order service", () -> OrderService.run(broker.openWireUrl()));
        start("weekly report", () -> WeeklyReport.run(broker.kafkaBootstrapServers()));
    }

    private void start(String name, Worker worker) {
        threads.execute(() -> {
            try {
                worker.run();
            } catch (Exception e) {
                if (!threads.isShutdown()) {
                    LOG.warn("The demo's {} has stopped: {}", name, e.toString());
                }
            }
        });
    }

    @Override
    public void close() {
        threads.shutdownNow();
        try {
            threads.awaitTermination(STOP_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
