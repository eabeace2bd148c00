package io.crossdock.cluster.members;

import io.crossdock.api.Loop;
import io.crossdock.api.Nodes;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.net.Endpoint;
import io.crossdock.cluster.net.Hello;
import io.crossdock.core.definitions.Catalog;
import io.crossdock.core.definitions.CatalogReplica;
import io.crossdock.core.definitions.DefinitionChange;
import io.crossdock.core.disk.DataFolder;
import io.crossdock.core.journal.Ledger;
import io.crossdock.core.journal.Proposals;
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
 * Writes the definitions and the directory for one spell of leading them, on their loop. It answers only once what it has
 * decided so far is committed, so no answer rests on a decision that could be lost.
 */
public final class Registrar {
    private static final Logger LOG = LoggerFactory.getLogger(Registrar.class);
    private static final long TICK_MILLIS = 100;
    private static final int MAX_KEYS = 100_000;

    private final Loop loop;
    private final Catalog catalog;
    private final Ledger<DefinitionChange> ledger;
    private final DataFolder.Format folder;
    private final Leases leases;

    /** The version that last changed each key. Nothing is known of changes up to the floor. */
    private final Map<String, Long> changedAt = new HashMap<>();

    private long floorVersion;

    // These two include what is pending.
    private long version;
    private Directory directory;

    Registrar(CatalogReplica definitions, Proposals proposals, DataFolder.Format folder, Leases leases) {
        this.folder = folder;
        this.leases = leases;
        loop = definitions.replica().loop();
        catalog = definitions.catalog();
        ledger = definitions.replica().lead(proposals, () -> {});
        version = catalog.version();
        floorVersion = version;
        directory = Directory.of(catalog);
        tick();
    }

    /** Does nothing once there is a directory. */
    void found(Hello self, int founders) {
        if (directory.members().isEmpty()) {
            Directory.Place alone = Directory.Place.settled(Set.of(self.node()));
            update(new Directory(
                            self.newestFormat(),
                            founders,
                            0,
                            0,
                            List.of(),
                            Collections.nCopies(folder.shards() + 1, alone))
                    .with(new Directory.Member(
                            self.node(), self.address(), "", self.newestFormat(), Nodes.Wish.ACTIVE, 0)));
        }
    }

    private void tick() {
        if (ledger.failure() == null) {
            for (Directory.Member silent : leases.lapsed(directory.serving())) {
                LOG.warn("Node {} has not renewed its lease; the others take over its sessions", silent.id());
                update(directory.with(silent.withPresence(0)));
            }
            loop.schedule(TICK_MILLIS, this::tick);
        }
    }

    Future<Request.Welcome> join(Request.Join join) {
        checkFormat(join.address(), join.oldestFormat(), join.newestFormat());
        Directory.Member member = directory.members().stream()
                .filter(known -> known.token().equals(join.token()))
                .findFirst()
                .orElse(null);
        if (member == null) {
            Directory next = directory;
            for (Directory.Member old : directory.members()) {
                if (old.address().equals(join.address())) {
                    checkReplaceable(old);
                    next = next.with(old.withWish(Nodes.Wish.REMOVED));
                }
            }
            member = new Directory.Member(
                    directory.lastNodeId() + 1,
                    join.address(),
                    join.token(),
                    join.newestFormat(),
                    Nodes.Wish.ACTIVE,
                    0);
            LOG.info("Node {} joins from {}", member.id(), member.address());
            update(next.with(member));
        }
        return answer(new Request.Welcome(member.id(), folder, directory));
    }

    /** The newcomer deletes what it has once it is welcomed, so the others must be able to do without that. */
    private void checkReplaceable(Directory.Member old) {
        if (old.presence() != 0) {
            throw new Refusal(Reason.BUSY, "node " + old.id() + " at this address still has a lease");
        }
        if (directory.founders() == 0) {
            checkMajorityWithout(old.id());
        }
    }

    private void checkMajorityWithout(int node) {
        for (Directory.Place place : directory.places()) {
            long others = place.wanted().stream()
                    .filter(other -> other != node && directory.presenceOf(other) != 0)
                    .count();
            if (place.wanted().contains(node) && others <= place.wanted().size() / 2) {
                throw new Refusal(Reason.BUSY, "too few other nodes serve to do without node " + node);
            }
        }
    }

    private void checkFormat(Endpoint address, int oldest, int newest) {
        if (directory.format() < oldest || directory.format() > newest) {
            throw new Refusal(
                    Reason.UNSUPPORTED,
                    "%s uses the formats %d to %d, and the cluster uses %d"
                            .formatted(address, oldest, newest, directory.format()));
        }
    }

    Future<Request.Latest> read() {
        return answer(new Request.Latest(version, directory));
    }

    Future<Request.Latest> admit(Request.Admit admit) {
        checkFormat(admit.address(), admit.oldestFormat(), admit.newestFormat());
        Directory.Member member = require(admit.node());
        if (directory.founders() > 0) {
            throw new Refusal(Reason.BUSY, "the cluster is forming");
        }
        if (member.presence() != admit.lastPresence() || directory.isDismissed(member)) {
            throw new Refusal(
                    Reason.BUSY,
                    directory.isDismissed(member) ? "this node is being removed" : "the directory has changed");
        }
        update(directory.with(new Directory.Member(
                member.id(),
                admit.address(),
                member.token(),
                admit.newestFormat(),
                member.wish(),
                directory.lastPresence() + 1)));
        return read();
    }

    Future<Boolean> renew(Request.Renew renew) {
        Directory.Member member = require(renew.node());
        return answer(member.presence() == renew.presence()
                && !directory.isDismissed(member)
                && leases.renew(renew.presence(), renew.unreachable()));
    }

    Future<Boolean> leave(Request.Leave leave) {
        Directory.Member member = require(leave.node());
        if (member.presence() == leave.presence()) {
            update(directory.with(member.withPresence(0)));
        }
        return answer(true);
    }

    Future<Boolean> settled(Request.Settled settled) {
        if (directory.places().get(settled.group()).wanted().equals(settled.voters())) {
            update(directory.with(settled.group(), Directory.Place.settled(settled.voters())));
        }
        return answer(true);
    }

    Future<Boolean> setWish(Request.SetWish set) {
        Directory.Member member = require(set.node());
        if (member.wish() == Nodes.Wish.REMOVED && set.wish() != Nodes.Wish.REMOVED) {
            throw new Refusal(Reason.CONFLICT, "node " + member.id() + " is being removed");
        }
        Directory next = directory.with(member.withWish(set.wish()));
        if (next.serving().stream().noneMatch(other -> other.wish() == Nodes.Wish.ACTIVE)) {
            throw new Refusal(Reason.CONFLICT, "no other active node serves");
        }
        if (next.members().stream()
                                .filter(other -> other.wish() != Nodes.Wish.REMOVED)
                                .count()
                        < Planner.REPLICAS
                && set.wish() == Nodes.Wish.REMOVED
                && member.wish() != set.wish()) {
            throw new Refusal(Reason.CONFLICT, "each shard needs " + Planner.REPLICAS + " nodes; add another first");
        }
        update(next);
        return answer(true);
    }

    Future<Long> propose(Request.Propose propose) {
        if (require(propose.node()).presence() != propose.presence()) {
            throw new Refusal(Reason.UNAVAILABLE, "the cluster has given up on this node");
        }
        for (Request.Proposal proposal : propose.proposals()) {
            if (proposal.baseVersion() >= changedAt.getOrDefault(proposal.key(), floorVersion)) {
                append(DefinitionChange.read(Unpooled.wrappedBuffer(proposal.change())));
                changedAt.put(proposal.key(), version);
                append(new DefinitionChange.Receipt(proposal.id()));
                ledger.allowCut();
            }
        }
        if (changedAt.size() > MAX_KEYS) {
            changedAt.clear();
            floorVersion = version;
        }
        return answer(version);
    }

    private Directory.Member require(int node) {
        return directory.member(node).orElseThrow(() -> new Refusal(Reason.NOT_FOUND, "there is no node " + node));
    }

    private void update(Directory changed) {
        directory = Planner.plan(changed);
        append(new DefinitionChange.DirectoryChanged(directory.encode()));
    }

    private void append(DefinitionChange change) {
        ledger.append(change);
        version++;
    }

    private <T> Future<T> answer(T value) {
        return ledger.applied().map(value);
    }
}
