package io.crossdock.core.broker.server;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Client;
import io.crossdock.api.Cluster;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Conversions;
import io.crossdock.api.Limits;
import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.Scram;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.admin.Nodes;
import io.crossdock.api.admin.SignOn;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.loop.EventLoop;
import io.crossdock.core.broker.metrics.Metrics;
import io.crossdock.core.broker.net.Listeners;
import io.crossdock.core.broker.reply.ServedConversions;
import io.crossdock.core.broker.security.Audit;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.token.Issuer;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.storage.Backup;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.ClientMemory;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.streams.WriteStream;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a running broker offers its adapters. */
final class Host implements AdapterHost, BrokerAdmin {
    private final Settings settings;
    private final Limits limits;
    private final List<EventLoop> loops;
    private final NodeResources resources;
    final Node node;

    private final Admission admission;
    private final Listeners listeners;
    private final Conversions conversions;

    private volatile List<Section> sections = List.of();
    private final AtomicBoolean backingUp = new AtomicBoolean();
    private volatile boolean serving;

    Host(NodeResources resources, Node node) {
        this.resources = resources;
        this.settings = resources.settings();
        this.limits = BrokerSettings.limits(settings);

        this.loops = resources.loops();

        this.node = node;
        this.conversions = new ServedConversions(
                this::counter, message -> node.gateway.admit(message, System.currentTimeMillis()));

        this.admission = new Admission(
                settings, resources.secrets(), node.permissions, node.definitions, node.sessions, node, this::counter);
        var tls = resources.secrets().tls();
        listeners = new Listeners(resources.vertx(), loops, settings, resources.memory(), this::loginsRequired, tls);
        listeners.reportDisconnects(node.links.cluster().self(), node.disconnects);
    }

    Admission admission() {
        return admission;
    }

    Listeners listeners() {
        return listeners;
    }

    void setServing(boolean value) {
        serving = value;
    }

    @Override
    public Settings settings() {
        return settings;
    }

    @Override
    public Limits limits() {
        return limits;
    }

    @Override
    public Vertx vertx() {
        return resources.vertx();
    }

    @Override
    public Cluster cluster() {
        return node.links.cluster();
    }

    @Override
    public ClassLoader library(String folder) {
        return Plugins.INSTALLED.library(folder);
    }

    @Override
    public Conversions conversions() {
        return conversions;
    }

    @Override
    public List<Loop> loops() {
        return List.copyOf(loops);
    }

    @Override
    public TurnLoop currentLoop() {
        for (EventLoop loop : loops) {
            if (loop.isCurrent()) {
                return loop;
            }
        }
        throw new IllegalStateException("not on one of the broker's loops");
    }

    @Override
    public void listen(ListenerSettings listener, Function<Connection, ConnectionHandler> protocol) {
        node.permissions.limit(listener);
        listeners.listen(listener, protocol);
    }

    @Override
    public void serveWebSocket(
            String path, List<String> subprotocols, Function<Connection, ConnectionHandler> protocol) {
        listeners.serveWebSocket(path, subprotocols, protocol);
    }

    @Override
    public void serveHttp(Supplier<Handler<HttpServerRequest>> handlers) {
        listeners.serveHttp(handlers);
    }

    @Override
    public Future<Session> login(
            Connection connection, Client client, @Nullable String user, byte @Nullable [] password) {
        return admission.login(currentLoop(), connection, client, user, password);
    }

    @Override
    public Future<Session> login(
            HttpServerRequest request, Client client, @Nullable String user, byte @Nullable [] password) {
        return admission.login(currentLoop(), request, client, user, password);
    }

    @Override
    public Future<Void> renew(Connection connection, Session session, byte[] token) {
        return admission.renew(connection, (ClientSession) session, token);
    }

    @Override
    public Scram scram(Connection connection, Client client, String mechanism) {
        return admission.scram(currentLoop(), connection, client, mechanism);
    }

    @Override
    public boolean loginsRequired() {
        return node.permissions.loginsRequired();
    }

    @Override
    public @Nullable String whyDraining() {
        return listeners.whyDraining();
    }

    void setSections(List<Section> all) {
        sections = all;
    }

    @Override
    public List<Section> sections() {
        return sections;
    }

    @Override
    public Session actAs(String principal, Client client) {
        return node.open(currentLoop(), principal, client);
    }

    @Override
    public Session actFor(Connection connection, String principal, Client client) {
        ClientSession session = node.open(currentLoop(), principal, client);
        session.chargeTo((ClientMemory) connection.memory());
        return session;
    }

    @Override
    public Session system(String protocol) {
        return actAs(Permissions.SYSTEM, new Client(protocol, Permissions.SYSTEM, "local"));
    }

    @Override
    public LongAdder counter(String name) {
        return resources.counters().computeIfAbsent(name, unused -> new LongAdder());
    }

    @Override
    public Map<String, Long> counters() {
        Map<String, Long> values = new TreeMap<>();
        resources.counters().forEach((name, counter) -> values.put(name, counter.sum()));
        return values;
    }

    @Override
    public boolean isReady() {
        return serving && whyDraining() == null && node.links.isWorking();
    }

    @Override
    public Nodes.Status recentClusterStatus() {
        return node.links.nodes().recentStatus();
    }

    @Override
    public @Nullable SignOn signOn() {
        Issuer issuer = resources.secrets().issuer();
        return issuer == null ? null : issuer.signOn();
    }

    @Override
    public boolean guardsMetrics() {
        return !settings.get(BrokerSettings.METRICS_OPEN);
    }

    @Override
    public Future<String> metrics() {
        var tls = resources.secrets().tls();
        return new Metrics(
                        this,
                        node.sessions,
                        node.deadLetters.discards(),
                        node.storage,
                        listeners.gates(),
                        resources.secrets().failing(),
                        tls)
                .scrape();
    }

    @Override
    public Future<Void> backUp(Session session, WriteStream<Buffer> out) {
        return Calls.attempt(() -> {
            AdminSession.of(session).users().checkAdmin();
            if (!backingUp.compareAndSet(false, true)) {
                throw Refusal.busy("another backup is being taken");
            }
            Audit.record("backup", session.user(), session.client(), "all data");
            Future<Backup.Snapshot> taken = node.links instanceof SingleNode single
                    ? single.freeze(session.loop()).map(Backup::snapshotOf)
                    : resources.snapshotCluster(session.loop());
            return taken.compose(snapshot -> Backup.stream(session.loop(), resources.folder(), snapshot, out))
                    .andThen(done -> backingUp.set(false));
        });
    }
}
