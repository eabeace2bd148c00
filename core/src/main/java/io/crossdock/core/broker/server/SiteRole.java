package io.crossdock.core.broker.server;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.broker.loop.Blocking;
import io.crossdock.core.broker.storage.Backup;
import io.crossdock.core.broker.storage.Journals;
import io.crossdock.core.broker.storage.SiteTerm;
import io.vertx.core.Future;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Whether this node's site is the one that serves. It ends the node's serving once another site has been promoted. Any thread may call it. */
public final class SiteRole {
    private static final Logger LOG = LoggerFactory.getLogger(SiteRole.class);
    private static final String SUPERSEDED =
            "another site has been promoted; to make this one its standby, start it with standby.of";

    /** How far a standby is behind, as its metrics tell. */
    public record Lag(double seconds, long messages) {}

    private final NodeResources resources;
    private final StandbyContacts contacts = new StandbyContacts();
    private final Runnable watcher = this::review;
    private volatile @Nullable ProtocolServers latest;
    private volatile @Nullable ProtocolServers stoodDown;
    private volatile @Nullable Journals journals;
    private volatile @Nullable Supplier<Lag> lag;
    private @Nullable ProtocolServers serving;

    SiteRole(NodeResources resources) {
        this.resources = resources;
    }

    void starting(ProtocolServers servers) {
        latest = servers;
    }

    /** Closes the servers as soon as the site is superseded, which it may be already. */
    synchronized void watch(ProtocolServers servers) {
        serving = servers;
        servers.host
                .node
                .parts
                .catalog
                .defaultNamespace()
                .resources()
                .watchers()
                .add(watcher);
        review();
    }

    private synchronized void review() {
        ProtocolServers servers = serving;
        if (servers != null && servers.isSuperseded()) {
            serving = null;
            servers.host.setServing(false);
            servers.dropClients();
            LocalStorage.named("stand-down").newThread(() -> standDown(servers)).start();
        }
    }

    private void standDown(ProtocolServers servers) {
        LOG.warn("This node serves no client, since {}", SUPERSEDED);
        try {
            servers.close();
            stoodDown = servers;
            resources.waitToServe(() -> SUPERSEDED);
        } catch (RuntimeException stopping) {
            LOG.debug("Could not say why this node does not serve", stopping);
        }
    }

    /** Whether it has ended its clients, bridges and webhooks for that reason. */
    @SuppressWarnings("ReferenceEquality")
    public boolean hasStoodDown() {
        return stoodDown != null && stoodDown == latest;
    }

    private Node node() {
        ProtocolServers servers = latest;
        if (servers == null) {
            throw Refusal.unavailable("the broker is starting");
        }
        return servers.host.node;
    }

    public SiteTerm term() {
        return SiteTerm.of(node().parts.catalog);
    }

    /** Blocks until every node that serves has the change. */
    public void change(UnaryOperator<SiteTerm> change) {
        Node node = node();
        Loop first = node.parts.first;
        // Changes come from several threads, and one that is decided on an old term could undo a yield.
        synchronized (watcher) {
            Blocking.on(
                    first,
                    () -> node.namespaces.defaultNamespace.definitions.defineResource(
                            first,
                            SiteTerm.KIND,
                            SiteTerm.NAME,
                            change.apply(term()).stored(),
                            true));
        }
    }

    /** The standby has asked for all files, or for the messages that it lacks. */
    public void standbyCalled(boolean copying, long lagMessages) {
        ProtocolServers servers = latest;
        if (servers != null) {
            contacts.note(servers.host.cluster(), copying, lagMessages);
        }
    }

    public void offer(Journals source) {
        journals = source;
    }

    public Journals journals() {
        Journals source = journals;
        if (source == null) {
            throw Refusal.unavailable("the broker is starting");
        }
        return source;
    }

    /** The files of the whole node or cluster, as for a backup. Close it. */
    public Future<Backup.Snapshot> snapshot(Loop from) {
        return node().parts.links instanceof SingleNode single
                ? single.freeze(from).map(Backup::snapshotOf)
                : resources.snapshotCluster(from);
    }

    /** Pass null once the node is no standby any more. */
    public void showLag(@Nullable Supplier<Lag> value) {
        lag = value;
    }

    @Nullable
    Lag lag() {
        Supplier<Lag> known = lag;
        return known == null ? null : known.get();
    }
}
