package io.crossdock.cluster.controller;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.controller.ClusterMetadata.Member;
import io.crossdock.cluster.controller.ClusterMetadata.Placement;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Hello;
import io.crossdock.core.broker.storage.DataFolder;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.catalog.DefinitionChange;
import io.crossdock.core.engine.catalog.VirtualHostMigration;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.Proposals;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The only writer of the definitions and the cluster metadata, for one leader epoch of the definitions' Raft group. It
 * runs on their event loop. It answers only once all its decisions so far are committed, so that no answer rests on a
 * decision that could be lost.
 */
final class Controller {
    private static final Logger LOG = LoggerFactory.getLogger(Controller.class);
    private static final long TICK_MILLIS = 100;
    private static final int MAX_KEYS = 100_000;

    private final Loop loop;
    private final BrokerCatalog catalog;
    private final BatchAccumulator<DefinitionChange> accumulator;
    private final DataFolder.Format folder;
    private final Leases leases;

    /** The version that last changed each key. Changes up to {@code floorVersion} have been forgotten. */
    private final Map<String, Long> changedAt = new HashMap<>();

    private long floorVersion;

    // These two include changes that are not committed yet.
    private long version;
    private ClusterMetadata metadata;

    Controller(CatalogReplica definitions, Proposals proposals, DataFolder.Format folder, Leases leases) {
        this.folder = folder;
        this.leases = leases;
        loop = definitions.replica().loop();
        catalog = definitions.catalog();
        accumulator = definitions.replica().lead(proposals, () -> {});
        version = catalog.version();
        floorVersion = version;
        metadata = ClusterMetadata.of(catalog);
        // No node is admitted before this, so none has begun to serve the old names.
        VirtualHostMigration.due(catalog).ifPresent(this::append);
        tick();
    }

    /**
     * Stores the first metadata of a new cluster. It does nothing if there are members already. The data may come from
     * an earlier cluster, whose incarnations the shards refuse, so the numbers go on from there.
     */
    void found(Hello self, NodeSettings settings, int founders) {
        if (metadata.members().isEmpty()) {
            Placement alone = Placement.settled(Set.of(self.node()));
            List<Placement> placements = Collections.nCopies(shards() + 1, alone);
            update(new ClusterMetadata(
                            self.newestFormat(),
                            founders,
                            0,
                            metadata.lastIncarnation(),
                            List.of(),
                            placements,
                            settings.replicas())
                    .with(Member.joined(self.node(), self.address(), "", self.newestFormat(), settings)));
        }
    }

    private int shards() {
        return Math.max(folder.shards(), catalog.layout().shards());
    }

    private void tick() {
        if (accumulator.failure() == null) {
            for (Member silent : leases.lapsed(metadata.serving())) {
                LOG.warn("Node {} has not renewed its lease; the others take over its sessions", silent.id());
                update(metadata.with(silent.withIncarnation(0)));
            }
            if (!metadata.members().isEmpty() && metadata.placements().size() <= shards()) {
                update(Planner.grow(metadata, shards()));
            }
            loop.schedule(TICK_MILLIS, this::tick);
        }
    }

    Future<?> run(Request.ToController<?> request) {
        if (request instanceof Request.Join join) {
            return join(join);
        } else if (request instanceof Request.Admit admit) {
            return admit(admit);
        } else if (request instanceof Request.Renew renew) {
            return renew(renew);
        } else if (request instanceof Request.Leave leave) {
            return leave(leave);
        } else if (request instanceof Request.Settled settled) {
            return settled(settled);
        } else if (request instanceof Request.SetDesiredState set) {
            return setDesiredState(set);
        } else if (request instanceof Request.Propose propose) {
            return propose(propose);
        } else if (request instanceof Request.Read) {
            return read();
        }
        throw new IllegalArgumentException("unknown request " + request);
    }

    private Future<Request.Welcome> join(Request.Join join) {
        checkFormat(join.address(), join.oldestFormat(), join.newestFormat());
        Member member = metadata.members().stream()
                .filter(known -> known.token().equals(join.token()))
                .findFirst()
                .orElse(null);
        if (member == null) {
            ClusterMetadata next = metadata;
            for (Member old : metadata.members()) {
                if (old.address().equals(join.address())) {
                    checkReplaceable(old);
                    next = next.with(old.withDesiredState(Nodes.DesiredState.REMOVED));
                }
            }
            member = Member.joined(
                    metadata.lastNodeId() + 1, join.address(), join.token(), join.newestFormat(), join.settings());
            LOG.info("Node {} joins from {}", member.id(), member.address());
            update(next.with(member));
        }
        return answer(new Request.Welcome(member.id(), folder, metadata));
    }

    /** A joining node deletes its data once it is welcomed, so the others must have a majority without it. */
    private void checkReplaceable(Member old) {
        if (old.isServing()) {
            throw Refusal.busy("node " + old.id() + " at this address still has a lease");
        }
        if (metadata.founders() == 0) {
            checkMajorityWithout(old.id());
        }
    }

    private void checkMajorityWithout(int node) {
        for (Placement placement : metadata.placements()) {
            long others = placement.wanted().stream()
                    .filter(other -> other != node && metadata.incarnationOf(other) != 0)
                    .count();
            if (placement.wanted().contains(node)
                    && others <= placement.wanted().size() / 2) {
                throw Refusal.busy("too few other nodes serve to do without node " + node);
            }
        }
    }

    private void checkFormat(Endpoint address, int oldest, int newest) {
        if (metadata.format() < oldest || metadata.format() > newest) {
            throw Refusal.unsupported("%s uses the formats %d to %d, and the cluster uses %d"
                    .formatted(address, oldest, newest, metadata.format()));
        }
    }

    private Future<Request.Latest> read() {
        return answer(new Request.Latest(version, metadata));
    }

    private Future<Request.Latest> admit(Request.Admit admit) {
        checkFormat(admit.address(), admit.oldestFormat(), admit.newestFormat());
        Member member = require(admit.node());
        if (metadata.founders() > 0) {
            throw Refusal.busy("the cluster is forming");
        }
        if (metadata.isDecommissioned(member)) {
            throw Refusal.busy("this node is being removed");
        } else if (member.settings().gateway() != admit.settings().gateway()) {
            throw Refusal.conflict(
                    "it joined with another cluster.role; to change that, remove the node and start it with an empty data folder");
        } else if (member.incarnation() != admit.lastIncarnation()) {
            throw Refusal.busy("the cluster metadata has changed");
        }
        update(metadata.with(new Member(
                member.id(),
                admit.address(),
                member.token(),
                admit.newestFormat(),
                member.desiredState(),
                metadata.lastIncarnation() + 1,
                admit.settings())));
        return read();
    }

    private Future<Boolean> renew(Request.Renew renew) {
        Member member = require(renew.node());
        return answer(member.incarnation() == renew.incarnation() && leases.renew(renew));
    }

    private Future<Boolean> leave(Request.Leave leave) {
        Member member = require(leave.node());
        if (member.incarnation() == leave.incarnation()) {
            update(metadata.with(member.withIncarnation(0)));
        }
        return answer(true);
    }

    private Future<Boolean> settled(Request.Settled settled) {
        // A deposed leader may be asked about a shard that was added after its time.
        if (metadata.places(settled.group())
                && metadata.placements().get(settled.group()).wanted().equals(settled.voters())) {
            update(metadata.with(settled.group(), Placement.settled(settled.voters())));
        }
        return answer(true);
    }

    private Future<Boolean> setDesiredState(Request.SetDesiredState set) {
        Member member = require(set.node());
        if (member.isRemoved() && set.desiredState() != Nodes.DesiredState.REMOVED) {
            throw Refusal.conflict("node " + member.id() + " is being removed");
        }
        ClusterMetadata next = metadata.with(member.withDesiredState(set.desiredState()));
        if (next.serving().stream().noneMatch(other -> other.stores() && other.isActive())) {
            throw Refusal.conflict("no other active node serves");
        }
        if (set.desiredState() == Nodes.DesiredState.REMOVED
                && member.stores()
                && !member.isRemoved()
                && next.staying() < next.agreedReplicas()) {
            throw Refusal.conflict("each shard needs " + next.agreedReplicas() + " nodes; add another first");
        }
        update(next);
        return answer(true);
    }

    private Future<Long> propose(Request.Propose propose) {
        if (require(propose.node()).incarnation() != propose.incarnation()) {
            throw Refusal.unavailable("the cluster has given up on this node");
        }
        for (Request.Proposal proposal : propose.proposals()) {
            if (proposal.baseVersion() >= changedAt.getOrDefault(proposal.key(), floorVersion)) {
                append(DefinitionChange.read(Unpooled.wrappedBuffer(proposal.change())));
                changedAt.put(proposal.key(), version);
                append(new DefinitionChange.Receipt(proposal.id()));
                accumulator.allowCut();
            }
        }
        if (changedAt.size() > MAX_KEYS) {
            changedAt.clear();
            floorVersion = version;
        }
        return answer(version);
    }

    private Member require(int node) {
        return metadata.member(node).orElseThrow(() -> Refusal.notFound("there is no node " + node));
    }

    private void update(ClusterMetadata changed) {
        metadata = Planner.plan(changed);
        append(new DefinitionChange.ClusterMetadataChanged(metadata.encode()));
    }

    private void append(DefinitionChange change) {
        accumulator.append(change);
        version++;
    }

    private <T> Future<T> answer(T value) {
        return accumulator.applied().map(value);
    }
}
