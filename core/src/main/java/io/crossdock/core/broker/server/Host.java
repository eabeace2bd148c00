package io.crossdock.core.broker.server;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Client;
import io.crossdock.api.Cluster;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Conversions;
import io.crossdock.api.Futures;
import io.crossdock.api.Limits;
import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Login;
import io.crossdock.api.Loop;
import io.crossdock.api.Namespace;
import io.crossdock.api.Refusal;
import io.crossdock.api.Scram;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.admin.JsonApi;
import io.crossdock.api.admin.Nodes;
import io.crossdock.api.admin.ObjectStoreAdmin;
import io.crossdock.api.admin.SignOn;
import io.crossdock.core.broker.admin.NamespaceSection;
import io.crossdock.core.broker.admin.ShareSection;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.loop.EventLoop;
import io.crossdock.core.broker.metrics.Metrics;
import io.crossdock.core.broker.net.Listeners;
import io.crossdock.core.broker.reply.ServedConversions;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.token.Issuer;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.storage.Backup;
import io.crossdock.core.broker.storage.SiteTerm;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.loop.TurnLoop;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.streams.WriteStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a running broker offers its adapters in one namespace. */
final class Host implements AdapterHost, BrokerAdmin {
    /** What the hosts of all namespaces have in common. */
    private static final class Common {
        final Admission admission;
        final Listeners listeners;
        final ServedConversions conversions;
        final Set<String> declared = new ConcurrentSkipListSet<>();
        final List<JsonApi> jsonApis = new CopyOnWriteArrayList<>();
        final DataAdmin data;
        volatile List<Section> sections = List.of();
        volatile boolean serving;

        Common(NodeResources resources, Node node) {
            Function<String, LongAdder> counters =
                    name -> resources.counters().computeIfAbsent(name, unused -> new LongAdder());
            data = new DataAdmin(resources, node.parts);
            ServedNamespace first = node.namespaces.defaultNamespace;
            conversions = new ServedConversions(counters, message -> message);
            admission = new Admission(resources.settings(), resources.secrets(), node.namespaces, counters);
            listeners = new Listeners(
                    resources.vertx(),
                    resources.loops(),
                    resources.settings(),
                    resources.memory(),
                    first.permissions::loginsRequired,
                    resources.secrets().tls());
            listeners.reportDisconnects(node.parts.links.self(), first.disconnects);
        }
    }

    final Node node;
    private final Settings settings;
    private final Limits limits;
    private final List<EventLoop> loops;
    private final NodeResources resources;
    private final Common common;
    private final ServedNamespace namespace;
    private final Conversions conversions;
    private final Map<Class<?>, Object> attached = new ConcurrentHashMap<>();

    private Host(NodeResources resources, Node node, Common common, ServedNamespace namespace) {
        this.resources = resources;
        this.node = node;
        this.common = common;
        this.namespace = namespace;
        settings = resources.settings();
        limits = node.parts.options.limits();
        loops = resources.loops();
        conversions = new ServedConversions(
                common.conversions, message -> namespace.gateway.admit(message, System.currentTimeMillis()));
    }

    /** The host of {@code default}. */
    static Host of(NodeResources resources, Node node) {
        Common common = new Common(resources, node);
        Host host = node.namespaces.defaultNamespace.host(namespace -> new Host(resources, node, common, namespace));
        host.declare(BrokerSettings.HTTP);
        return host;
    }

    Host of(ServedNamespace other) {
        return other.host(served -> new Host(resources, node, common, served));
    }

    Host of(String name) {
        Catalog found = node.parts.catalog.namespace(name);
        if (found == null) {
            throw Refusal.notFound("there is no namespace " + Text.quote(name));
        }
        return of(node.namespaces.require(found.id()));
    }

    @Override
    public AdapterHost of(Session session) {
        return of(((WiredSession) session).in);
    }

    @Override
    public String namespace() {
        return namespace.catalog.name();
    }

    @Override
    public <T> T attached(Class<T> type, Function<AdapterHost, T> maker) {
        Object known = attached.get(type);
        return type.cast(known != null ? known : attached.computeIfAbsent(type, unused -> maker.apply(this)));
    }

    void detach() {
        for (Object each : attached.values()) {
            try {
                if (each instanceof AutoCloseable closeable) {
                    closeable.close();
                }
            } catch (Exception failure) {
                Futures.logFailure(Future.failedFuture(failure), "close an adapter's part of a namespace");
            }
        }
    }

    @Override
    public boolean hasNamespace(String name) {
        return node.parts.catalog.namespace(name) != null;
    }

    @Override
    public void declareNamespace(String name) {
        common.declared.add(Namespace.checkName(name));
    }

    private void declare(ListenerSettings listener) {
        try {
            if (settings.get(listener.enabled())) {
                declareNamespace(settings.get(listener.namespace()));
            }
        } catch (Refusal mistake) {
            throw mistake.within(listener.namespace().key());
        }
    }

    Set<String> declaredNamespaces() {
        return common.declared;
    }

    Admission admission() {
        return common.admission;
    }

    Listeners listeners() {
        return common.listeners;
    }

    void setServing(boolean value) {
        common.serving = value;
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
        return namespace.links;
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
        declare(listener);
        namespace.permissions.limit(listener);
        common.listeners.listen(listener, protocol);
    }

    @Override
    public void serveWebSocket(
            String path, List<String> subprotocols, Function<Connection, ConnectionHandler> protocol) {
        common.listeners.serveWebSocket(path, subprotocols, protocol);
    }

    @Override
    public void serveHttp(Supplier<Handler<HttpServerRequest>> handlers) {
        common.listeners.serveHttp(handlers);
    }

    @Override
    public Future<Session> login(
            Connection connection, Client client, @Nullable String user, byte @Nullable [] password) {
        return common.admission.login(currentLoop(), connection, client, user, password);
    }

    @Override
    public Future<Session> login(
            HttpServerRequest request, Client client, @Nullable String user, byte @Nullable [] password) {
        return common.admission.login(currentLoop(), request, client, user, password);
    }

    @Override
    public Future<Void> renew(Connection connection, Session session, byte[] token) {
        return common.admission.renew(connection, (ClientSession) session, token);
    }

    @Override
    public Scram scram(Connection connection, Client client, String mechanism) {
        return common.admission.scram(currentLoop(), connection, client, mechanism);
    }

    @Override
    public boolean loginsRequired() {
        return namespace.permissions.loginsRequired();
    }

    @Override
    public @Nullable String whyDraining() {
        return common.listeners.whyDraining();
    }

    void setSections(List<Section> all) {
        common.sections = all;
    }

    @Override
    public List<Section> sections() {
        return common.sections.stream()
                .filter(section -> namespace.catalog.isDefault()
                        || !(section instanceof NamespaceSection || section instanceof ShareSection))
                .toList();
    }

    @Override
    public Session actAs(String principal, Client client) {
        return node.open(currentLoop(), principal, client);
    }

    @Override
    public Future<Login> authenticate(
            Connection connection, Client client, @Nullable String user, byte @Nullable [] password) {
        return common.admission.authenticate(currentLoop(), connection, client, user, password);
    }

    @Override
    public Session system(String protocol) {
        return namespace.open(currentLoop(), Permissions.SYSTEM, new Client(protocol, Permissions.SYSTEM, "local"));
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
        return common.serving && whyDraining() == null && node.parts.links.isWorking();
    }

    @Override
    public Nodes.Status recentClusterStatus() {
        return node.parts.links.nodes().recentStatus();
    }

    @Override
    public @Nullable SignOn signOn() {
        Issuer issuer = resources.secrets().issuer();
        return issuer == null ? null : issuer.signOn();
    }

    @Override
    public boolean holdsPublishers() {
        return node.parts.storage.pressure().holdsAll();
    }

    @Override
    public long freeDiskBytes() throws IOException {
        return node.parts.storage.disk().freeBytes();
    }

    @Override
    public void serve(JsonApi api) {
        common.jsonApis.add(api);
    }

    @Override
    public List<JsonApi> jsonApis() {
        return List.copyOf(common.jsonApis);
    }

    @Override
    public Future<JsonApi.Visitor> login(
            JsonApi api, HttpServerRequest request, Client client, @Nullable String user, byte @Nullable [] password) {
        return common.admission.loginAnywhere(currentLoop(), api.listener(), request, client, user, password);
    }

    @Override
    public boolean guardsMetrics() {
        return !settings.get(BrokerSettings.METRICS_OPEN);
    }

    @Override
    public Future<String> metrics(@Nullable Session reader) {
        ServedNamespace only =
                reader instanceof WiredSession session && !session.rights().isBrokerMonitor() ? session.in : null;
        List<Metrics.Measured> measured = (only == null ? node.namespaces.all().stream() : Stream.of(only))
                .map(each -> new Metrics.Measured(of(each), each.status(), each.sessions, each.deadLetters.discards()))
                .toList();
        var tls = resources.secrets().tls();
        return new Metrics(
                        this,
                        measured,
                        only == null,
                        node.parts.storage,
                        common.listeners.gates(),
                        resources.secrets().failing(),
                        tls)
                .scrape();
    }

    @Override
    public Future<Void> backUp(Session session, WriteStream<Buffer> out) {
        return common.data.backUp(
                session, "all data", snapshot -> Backup.stream(session.loop(), resources.folder(), snapshot, out));
    }

    @Override
    public int forcedPromotions() {
        return SiteTerm.of(node.parts.catalog).forced();
    }

    @Override
    public ObjectStoreAdmin objectStore() {
        return common.data;
    }
}
