package io.crossdock.jms.artemis.session;

import io.crossdock.api.Futures;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.apache.activemq.artemis.core.protocol.core.Packet;
import org.apache.activemq.artemis.core.protocol.core.impl.PacketImpl;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateSessionMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXACommitMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAEndMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAForgetMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAJoinMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAPrepareMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAResumeMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXARollbackMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAStartMessage;
import org.jspecify.annotations.Nullable;

/** Says which transaction one session's sends and acknowledgements belong to, and acts on its XA packets. */
final class Transactions {
    private final Peer peer;
    private final boolean xa;
    private final boolean autoCommitSends;
    private final boolean autoCommitAcks;
    private @Nullable Work local;
    private @Nullable String branch;

    Transactions(Peer peer, CreateSessionMessage create) {
        this.peer = peer;
        xa = create.isXA();
        autoCommitSends = create.isAutoCommitSends();
        autoCommitAcks = create.isAutoCommitAcks();
    }

    @Nullable
    Work ofSends() {
        return current(autoCommitSends);
    }

    @Nullable
    Work ofAcks() {
        return current(autoCommitAcks);
    }

    boolean acksAtOnce() {
        return branch == null && autoCommitAcks;
    }

    private @Nullable Work current(boolean autoCommit) {
        if (branch != null) {
            Work work = peer.branches.find(branch);
            if (work == null) {
                throw Refusal.gone("the branch " + branch + " has been rolled back");
            }
            return work;
        }
        if (xa || autoCommit) {
            return null;
        }
        local = local == null ? new Work(peer.broker) : local;
        return local;
    }

    Future<?> commit() {
        Work work = local;
        local = null;
        return work == null ? Futures.done() : work.commit();
    }

    Future<?> rollBack(Settlement deliveries) {
        Work work = local;
        local = null;
        return work == null ? Futures.done() : work.rollBack(deliveries);
    }

    /** The code of the answer, or null for a packet of another kind. It may throw a {@link CoreError}. */
    @Nullable
    Future<Integer> xa(Packet packet) {
        Branches branches = peer.branches;
        Future<?> done = Futures.done();
        if (packet instanceof SessionXAStartMessage start) {
            enter(start.getXid(), branches::begin);
        } else if (packet instanceof SessionXAJoinMessage join) {
            enter(join.getXid(), branches::require);
        } else if (packet instanceof SessionXAResumeMessage resume) {
            enter(resume.getXid(), branches::require);
        } else if (packet instanceof SessionXAEndMessage end) {
            branch = Branches.name(end.getXid()).equals(branch) ? null : branch;
            branches.require(Branches.name(end.getXid()));
        } else if (packet.getType() == PacketImpl.SESS_XA_SUSPEND) {
            branch = null;
        } else if (packet instanceof SessionXAPrepareMessage prepare) {
            return branches.prepare(leave(prepare.getXid()));
        } else if (packet instanceof SessionXACommitMessage commit) {
            done = branches.commit(leave(commit.getXid()), commit.isOnePhase());
        } else if (packet instanceof SessionXARollbackMessage rollback) {
            done = branches.rollBack(leave(rollback.getXid()));
        } else if (!(packet instanceof SessionXAForgetMessage)) {
            // Only a heuristic outcome can be forgotten, and the broker never decides a branch by itself.
            return null;
        }
        return done.map(XAResource.XA_OK);
    }

    /** The client has come back in the middle of a branch, whose work so far is lost. */
    void failedOver(Xid xid) {
        String name = Branches.name(xid);
        Work known = peer.branches.find(name);
        (known == null ? peer.branches.begin(name) : known).doom(Refusal.gone("its connection was lost"));
        branch = name;
    }

    private void enter(Xid xid, Handler<String> check) {
        String name = Branches.name(xid);
        check.handle(name);
        branch = name;
    }

    private String leave(Xid xid) {
        String name = Branches.name(xid);
        branch = name.equals(branch) ? null : branch;
        return name;
    }
}
