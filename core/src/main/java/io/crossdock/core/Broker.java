package io.crossdock.core;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Adapter;
import io.crossdock.api.Codecs;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.core.codec.MessageCodec;
import io.crossdock.core.loop.Blocking;
import io.crossdock.core.loop.Calls;
import io.crossdock.core.loop.EventLoop;
import io.crossdock.core.security.Permissions;
import io.crossdock.core.session.Node;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.function.Function;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running broker, with every adapter on the class path. Starting and closing block, so keep them off event loops. */
public final class Broker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Broker.class);
    private static final long STOP_STEP_MILLIS = 10_000;

    /** What has started, newest first. */
    private final Deque<Closeable> started;

    private final Host host;

    private Broker(Deque<Closeable> started, Host host) {
        this.started = started;
        this.host = host;
    }

    /** The broker's settings, and those of each adapter. */
    public static List<Setting<?>> settings() {
        List<Setting<?>> all = new ArrayList<>(BrokerSettings.all());
        adapters().forEach(adapter -> all.addAll(adapter.settings()));
        return List.copyOf(all);
    }

    private static List<Adapter> adapters() {
        return ServiceLoader.load(Adapter.class).stream()
                .map(ServiceLoader.Provider::get)
                .sorted(Comparator.comparing(Adapter::name))
                .toList();
    }

    /** Returns once clients can connect, or throws {@link StartupFailure}. */
    public static Broker start(Settings settings) {
        Deque<Closeable> started = new ArrayDeque<>();
        try {
            return new Broker(started, start(settings, started));
        } catch (IOException e) {
            stop(started);
            String folder = Text.printable(settings.get(BrokerSettings.DATA));
            String cause = e instanceof java.nio.file.FileSystemException ? e.toString() : e.getMessage();
            throw new StartupFailure("Cannot use the data folder " + folder + ": " + cause, e);
        } catch (RuntimeException e) {
            stop(started);
            throw e instanceof Refusal refusal ? new StartupFailure("Cannot start: " + refusal.detail(), e) : e;
        }
    }

    private static Host start(Settings settings, Deque<Closeable> started) throws IOException {
        List<Adapter> adapters = adapters();
        LocalStorage storage = new LocalStorage(
                settings,
                new MessageCodec(adapters.stream()
                        .flatMap(adapter -> adapter.formats().stream())
                        .toList()),
                adapters.stream()
                        .flatMap(adapter -> adapter.codecs().stream())
                        .findFirst()
                        .orElse(Codecs.NONE));
        started.push(storage);
        int loopCount = settings.get(BrokerSettings.LOOPS) > 0
                ? settings.get(BrokerSettings.LOOPS)
                : Runtime.getRuntime().availableProcessors();
        Vertx vertx = Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(loopCount)
                .setPreferNativeTransport(true)
                .setFileSystemOptions(
                        new FileSystemOptions().setFileCachingEnabled(false).setClassPathResolvingEnabled(false)));
        started.push(() -> vertx.close().await());
        List<EventLoop> loops =
                Stream.generate(() -> new EventLoop(vertx)).limit(loopCount).toList();
        Loop first = loops.get(0);

        Node node = new Node(List.copyOf(loops), storage.storage(), options(settings, storage.shards()));
        started.push(() -> {
            storage.stopThreads();
            node.close();
        });
        node.recover();
        storage.watchFreeSpace();
        Blocking.on(first, () -> node.start(first));
        started.push(() -> Blocking.upTo(STOP_STEP_MILLIS, first, () -> node.stop(first)));

        Host host = new Host(settings, vertx, loops, node);
        for (Adapter adapter : adapters) {
            Blocking.on(first, () -> adapter.start(host));
            started.push(() -> Blocking.upTo(STOP_STEP_MILLIS, first, adapter::stop));
        }
        started.push(() ->
                Blocking.upTo(STOP_STEP_MILLIS, first, () -> host.listeners().close(first)));
        host.listeners().open();
        host.setServing(true);
        return host;
    }

    private static Node.Options options(Settings settings, int shards) {
        return new Node.Options(
                shards,
                BrokerSettings.limits(settings),
                BrokerSettings.bytes(settings, BrokerSettings.TRANSACTION_SIZE),
                settings.get(BrokerSettings.AUTO_CREATE),
                new Permissions(settings.get(BrokerSettings.DENY)),
                Long.toHexString(new SecureRandom().nextLong()));
    }

    /** By the listener's name. */
    public Map<String, InetSocketAddress> listeners() {
        return host.listeners().addresses();
    }

    public int port(String listener) {
        return requireNonNull(listeners().get(listener), "no such listener").getPort();
    }

    /** Runs the action on a loop with a session that may do anything, and waits for it. A failure is a {@link Refusal}. */
    public <T> T call(Function<Session, Future<T>> action) {
        return Blocking.on(host.loops().get(0), () -> {
            Session session = host.system("embedded");
            return Calls.attempt(() -> action.apply(session)).eventually(session::close);
        });
    }

    public Map<String, Long> counters() {
        return host.counters();
    }

    /** Closes connections, syncs and checkpoints. A second call does nothing. */
    @Override
    public synchronized void close() {
        host.setServing(false);
        stop(started);
    }

    private static void stop(Deque<Closeable> started) {
        while (!started.isEmpty()) {
            try {
                started.pop().close();
            } catch (IOException | RuntimeException e) {
                LOG.warn("A step of stopping failed: {}", e.toString());
            }
        }
    }
}
