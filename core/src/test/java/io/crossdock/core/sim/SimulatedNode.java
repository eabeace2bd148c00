package io.crossdock.core.sim;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.Client;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Content;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.log.Codecs;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.broker.server.SingleNode;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.disk.FreeSpace;
import io.crossdock.core.engine.disk.ObjectStore;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.journal.Journal;
import io.crossdock.core.engine.journal.LocalJournal;
import io.crossdock.core.engine.journal.Workers;
import io.crossdock.core.engine.log.remote.RemoteStorage;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.ShardHost;
import io.crossdock.core.engine.shard.Storage;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** A whole node on a simulated disk and clock, with the verbs that tests use. */
public final class SimulatedNode {
    public static final long MIN_FREE_BYTES = 16 << 10;
    private static final long RESERVE_BYTES = 24 << 10;

    /** How the node is set up; tests change it before a start. */
    public static final class Setup {
        public int regionBits = 16;
        public long cacheBytes = 1 << 20;
        public long queueShareBytes = Long.MAX_VALUE;
        public Settings settings = Settings.NONE;
        public Codecs codecs = Codecs.NONE;
        public ObjectStore objects;
    }

    public final Setup setup;
    public final Random random;
    public SimulatedDisk disk;
    public Scheduler scheduler;
    public Session session;
    public MemoryBudget memory;

    /** When this reaches zero, an append is answered with "unknown", whether or not it was stored. */
    public int appendsUntilUnknown = -1;

    private List<TurnLoop> loops;
    private SingleNode node;
    private int sessions;

    public SimulatedNode(long seed, Setup setup) {
        this(new Random(seed), setup, new SimulatedDisk(), 1_900_000_000_000L);
    }

    public SimulatedNode() {
        this(1, new Setup());
    }

    SimulatedNode(Random random, Setup setup, SimulatedDisk disk, long nowMillis) {
        this.random = random;
        this.setup = setup;
        this.disk = disk;
        start(nowMillis);
    }

    private void start(long nowMillis) {
        scheduler = new Scheduler(random, nowMillis);
        loops = List.of(scheduler.newLoop(), scheduler.newLoop());
        Pressure pressure = new Pressure();
        FreeSpace space = new FreeSpace(disk, pressure, MIN_FREE_BYTES, RESERVE_BYTES);
        memory = new MemoryBudget(setup.settings, BrokerSettings.heap(setup.settings));
        Storage storage = new Storage(
                disk,
                (path, workers) -> unreliable(new LocalJournal(disk, path, setup.regionBits, 42, space, workers)),
                name -> new Workers(scheduler.newThread(), scheduler.newThread(), scheduler.newThread()),
                space,
                pressure,
                memory,
                new MessageCodec(List.of()),
                setup.codecs,
                setup.cacheBytes,
                setup.queueShareBytes,
                Long.MAX_VALUE,
                5_000,
                remote());
        Settings settings = setup.settings;
        node = new SingleNode(
                loops,
                storage,
                new Node.Options(
                        2,
                        BrokerSettings.limits(settings),
                        settings.get(BrokerSettings.TRANSACTION_SIZE),
                        settings.get(BrokerSettings.AUTO_CREATE),
                        new Permissions(settings.get(BrokerSettings.DENY)),
                        settings,
                        null),
                Long.toHexString(random.nextLong()));
        watch(space);
        try {
            node.recover(Runnable::run);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        await(node.start(loops.get(0)));
        node.node().services(0).setComplete();
        session = newSession();
    }

    private RemoteStorage remote() {
        return setup.objects == null
                ? RemoteStorage.NONE
                : new RemoteStorage(
                        setup.objects,
                        new RemoteStorage.Threads(scheduler.newThread(), scheduler.newThread(), scheduler.newThread()),
                        1 << 20,
                        random::nextLong);
    }

    private void watch(FreeSpace space) {
        space.check();
        space.fillReserve();
        loops.get(0).schedule(200, () -> watch(space));
    }

    private Journal unreliable(Journal journal) {
        return (Journal) java.lang.reflect.Proxy.newProxyInstance(
                Journal.class.getClassLoader(), new Class<?>[] {Journal.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("append") && --appendsUntilUnknown == 0) {
                        @SuppressWarnings("unchecked")
                        var result = (java.util.function.Consumer<Journal.Result>) arguments[2];
                        Journal.Result unknown = new Journal.Unknown(new IOException("the leader changed"));
                        if (random.nextBoolean()) {
                            journal.append(
                                    (ByteBuf) arguments[0], (Boolean) arguments[1], stored -> result.accept(unknown));
                        } else {
                            result.accept(unknown);
                        }
                        return null;
                    }
                    try {
                        return method.invoke(journal, arguments);
                    } catch (java.lang.reflect.InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }

    public Session newSession() {
        sessions++;
        return node.node().open(loops.get(sessions % 2), "tester", new Client("test", "client-" + sessions, "local"));
    }

    /** On a queue's shard. */
    public <T> T run(String queue, Command<T> command) {
        return await(node.handle(host(session.queues().shardOf(queue))).ask(loops.get(0), command));
    }

    public boolean isWorking() {
        return node.isWorking();
    }

    public void losePower() {
        disk = disk.afterPowerCut(random);
        kill();
    }

    /** The process dies, and the page cache lives on. */
    public void kill() {
        appendsUntilUnknown = -1;
        start(scheduler.nowMillis() + 1);
    }

    public void stop() {
        await(session.close());
        await(node.stop(loops.get(0)));
    }

    public void restart() {
        stop();
        losePower();
    }

    public void advance(Duration time) {
        scheduler.advance(time.toMillis());
    }

    public void runSome(int tasks) {
        for (int i = 0; i < tasks; i++) {
            if (!scheduler.step()) {
                scheduler.jump(2);
            }
        }
    }

    public void settle() {
        scheduler.runUntilIdle();
    }

    public long nowMillis() {
        return scheduler.nowMillis();
    }

    /** Throws the refusal if it fails. */
    public <T> T await(Future<T> future) {
        settle();
        if (!future.isComplete()) {
            throw new AssertionError("not completed without the clock moving");
        }
        if (future.failed()) {
            throw Refusal.from(future.cause());
        }
        return future.result();
    }

    public static Message.Builder message(String address, String body) {
        return Message.to(Address.parse(address), Content.text(body));
    }

    public static String body(Message message) {
        return new String(message.content().body(), UTF_8);
    }

    public Future<Outcome.Accepted> publishing(Message.Builder message) {
        Promise<Outcome.Accepted> done = Promise.promise();
        session.publish(message.build(), outcome -> ShardHandle.complete(done, outcome));
        return done.future();
    }

    public Outcome.Accepted publish(Message.Builder message) {
        return await(publishing(message));
    }

    public void publish(String address, String... bodies) {
        await(Calls.all(Arrays.stream(bodies)
                .map(body -> publishing(message(address, body)))
                .toList()));
    }

    public void define(QueueSpec queue) {
        await(session.queues().define(queue));
    }

    public void define(LogSpec log) {
        await(session.logs().define(log));
    }

    public QueueStatus status(String queue) {
        return await(session.queues().describe(queue));
    }

    public List<Message> messagesIn(String queue) {
        List<Message> all = new ArrayList<>();
        long afterId = -1;
        while (await(session.queues().lookUp(queue)).isPresent()) {
            List<QueuedMessage> page = await(session.queues().browse(queue, afterId, 500, null));
            if (page.isEmpty()) {
                break;
            }
            page.forEach(queued -> all.add(queued.message()));
            afterId = page.get(page.size() - 1).id();
        }
        return all;
    }

    public List<String> bodiesIn(String queue) {
        return messagesIn(queue).stream().map(SimulatedNode::body).toList();
    }

    public Worker consumer(String queue, long credit) {
        return consumer(queue, ConsumerOptions.DEFAULT, credit);
    }

    public Worker consumer(String queue, ConsumerOptions options, long credit) {
        Worker worker = new Worker(this);
        return worker.start(await(session.queues().consume(queue, options, worker)), credit);
    }

    /** Takes a log's name and options. */
    public Worker follower(String log, long credit) {
        Worker worker = new Worker(this);
        return worker.start(await(session.logs().follow(LogQuery.parse(log, nowMillis()), false, worker)), credit);
    }

    public static String[] numbers(int count) {
        return IntStream.range(0, count).mapToObj(String::valueOf).toArray(String[]::new);
    }

    public ShardHost host(int shard) {
        return node.node().hosts().get(shard);
    }

    public Catalog catalog() {
        return node.node().catalog().defaultNamespace();
    }
}
