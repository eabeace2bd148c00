package io.crossdock.cluster.controller;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.ratis.Group;
import io.crossdock.cluster.ratis.Replication;
import io.crossdock.cluster.transport.Network;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.core.broker.server.NodeResources;
import io.crossdock.core.broker.storage.DataFolder;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.vertx.core.Future;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps open the Raft groups that the cluster metadata places on this node, whether or not the node serves clients.
 * {@link #open}, {@link #maintain} and {@link #close} block, and are for one thread at a time.
 */
public final class LocalMember implements Control.Local, Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(LocalMember.class);
    private static final long OPEN_MILLIS = 3_600_000;
    private static final Pattern ENVIRONMENTAL =
            Pattern.compile("No space left|quota exceeded|Too many open files|Permission denied|Read-only file system");

    /** The node can no longer trust its record of its Raft votes, so it must rejoin under a new id. */
    public static final class LostLog extends IOException {
        private static final long serialVersionUID = 1;

        LostLog(String group, String what) {
            super("the Raft log of " + group + " is damaged: " + what);
        }
    }

    public final Replication replication;
    public final Control control;
    public final NodeSettings settings;
    private final Network network;
    private final DataFolder folder;
    private final Loop loop;
    private final LeaseTerms terms;
    private final ControllerHost controllers;
    private Membership membership;
    private volatile Request.Latest known = new Request.Latest(-1, ClusterMetadata.EMPTY);

    private volatile Request.Stage stage = Request.Stage.WAITING;

    public LocalMember(NodeResources resources, Network network, Control control, Membership membership)
            throws IOException {
        this.network = network;
        this.control = control;
        this.membership = membership;
        settings = NodeSettings.of(resources.settings());
        folder = resources.folder();
        loop = resources.loops().get(0);
        terms = LeaseTerms.of(resources.settings());
        replication = new Replication(resources, network);
        controllers = new ControllerHost(loop, replication.definitions);
    }

    public int id() {
        return network.self().node();
    }

    public void open() throws IOException {
        int founders = membership.founders();
        controllers.start(folder.format(), terms, network.self(), settings, founders);
        membership.groups().stream().filter(group -> group > 0).forEach(group -> replication.shard(group - 1));
        List<Group<?>> stored = replication.stored();
        for (Group<?> group : replication.groups) {
            boolean voted = membership.groups().contains(group.number());
            if (voted && !stored.contains(group)) {
                throw new LostLog(group.name(), "it is missing");
            }
            if (stored.contains(group)) {
                group.suspect();
            }
            if (founders > 0 || stored.contains(group) || group.number() == 0) {
                open(group, founders > 0 ? List.of(id()) : List.of());
            }
        }
        for (Group<?> group : replication.stored()) {
            Threads.await(group.openOwnFiles(), OPEN_MILLIS);
            if (!group.checkLog()) {
                throw new LostLog(group.name(), "its end is missing");
            }
        }
        control.setLocal(this);
    }

    private void open(Group<?> group, List<Integer> firstVoters) throws IOException {
        try {
            group.open(firstVoters, settings.gateway());
        } catch (IOException e) {
            if (isEnvironmental(e)) {
                throw e;
            }
            if (membership.groups().contains(group.number())) {
                throw new LostLog(group.name(), String.valueOf(e.getMessage()));
            }
            // The group is not in the membership file yet, so this node has not voted in it.
            group.delete();
            throw e;
        }
        record(group, true);
    }

    /** A full disk or a missing permission is no reason to give up stored data. Ratis wraps such failures in others. */
    private static boolean isEnvironmental(@Nullable Throwable failure) {
        return failure != null
                && (failure instanceof AccessDeniedException
                        || ENVIRONMENTAL
                                .matcher(String.valueOf(failure.getMessage()))
                                .find()
                        || isEnvironmental(failure.getCause()));
    }

    private void record(Group<?> group, boolean open) throws IOException {
        Set<Integer> groups = new TreeSet<>(membership.groups());
        if (open ? groups.add(group.number()) : groups.remove(group.number())) {
            store(new Membership(membership.clusterId(), id(), membership.founders(), groups));
        }
    }

    private void store(Membership next) throws IOException {
        next.write(folder);
        membership = next;
    }

    public void maintain() throws IOException {
        CatalogReplica definitions = replication.definitions.copy();
        if (definitions != null && definitions.catalog().version() > known.version()) {
            BrokerCatalog catalog = definitions.catalog();
            learn(Threads.await(
                    loop,
                    control.timeoutMillis(),
                    () -> Future.succeededFuture(new Request.Latest(catalog.version(), ClusterMetadata.of(catalog)))));
        }
        ClusterMetadata metadata = metadata();
        if (membership.founders() > 0 && !metadata.members().isEmpty()) {
            store(new Membership(membership.clusterId(), id(), 0, membership.groups()));
        }
        for (Group<?> group : replication.groups) {
            if (group.number() == 0 && !group.division.isOpen()) {
                open(group, List.of());
            } else if (group.number() > 0
                    && metadata.member(id()).isPresent()
                    && metadata.places(group.number())
                    && holds(metadata, group) != group.division.isOpen()) {
                move(group);
            }
            if (metadata.places(group.number())
                    && !metadata.placements().get(group.number()).founders().isEmpty()) {
                group.beginEmpty();
            }
            group.maintain();
        }
    }

    private boolean holds(ClusterMetadata metadata, Group<?> group) {
        return metadata.placements().get(group.number()).holders().contains(id());
    }

    /** Opens or deletes a replica. A node that is catching up applies old metadata, so it first asks for the latest. */
    private void move(Group<?> group) throws IOException {
        ClusterMetadata latest;
        try {
            latest = refresh();
        } catch (IOException | Refusal e) {
            LOG.debug("Cannot tell yet whether {} belongs here: {}", group.name(), e.getMessage());
            return;
        }
        boolean wanted = holds(latest, group);
        Set<Integer> founders = latest.placements().get(group.number()).founders();
        if (wanted && !group.division.isOpen()) {
            open(group, founders.contains(id()) ? List.copyOf(founders) : List.of());
        } else if (!wanted && group.division.isOpen()) {
            record(group, false);
            group.delete();
        }
    }

    /** The latest metadata that this node has seen. Any thread may call it. */
    public ClusterMetadata metadata() {
        return known.metadata();
    }

    /** Fetches the latest metadata from the controller. Any thread may call it. */
    public ClusterMetadata refresh() throws IOException {
        learn(control.askController(new Request.Read()));
        return metadata();
    }

    public synchronized void learn(Request.Latest latest) {
        if (latest.version() > known.version()) {
            ClusterMetadata metadata = latest.metadata();
            replication.shard(Math.max(0, metadata.placements().size() - 2));
            known = latest;
            network.addresses.setListed(
                    metadata.members().stream()
                            .collect(Collectors.toMap(ClusterMetadata.Member::id, ClusterMetadata.Member::address)),
                    metadata.lastNodeId());
        }
    }

    public void setStage(Request.Stage next) {
        stage = next;
    }

    @Override
    public Request.Report report() {
        Map<Integer, Long> applied = new TreeMap<>();
        Set<Integer> leading = new TreeSet<>();
        Map<Integer, Set<Integer>> voters = new TreeMap<>();
        for (Group<?> group : replication.groups) {
            if (group.division.isOpen()) {
                applied.put(group.number(), group.appliedIndex());
                voters.put(group.number(), group.division.voters());
            }
            if (group.division.leadingTerm() >= 0) {
                leading.add(group.number());
            }
        }
        return new Request.Report(applied, leading, stage, voters);
    }

    @Override
    public int controllerNode() {
        return replication.definitions.division.leader();
    }

    @Override
    public Future<?> runOnController(Request.ToController<?> request) {
        return controllers.run(request);
    }

    @Override
    public void close() throws IOException {
        control.setLocal(null);
        replication.close();
    }
}
