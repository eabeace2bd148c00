package io.crossdock.cluster.forwarding;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Refusal;
import io.crossdock.cluster.link.Packet;
import io.crossdock.core.engine.queue.consumer.Handover;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.queue.consumer.Standing;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.ConsumerCommand;
import io.crossdock.core.engine.shard.MoveCommand;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.write.Op;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The credit and the unsettled deliveries of one loop's consumers on one shard, from which a new leader resumes. A
 * command that gets no answer counts when it is sent. A command that may be sent again counts when it is answered.
 */
final class ConsumerState {
    private record Key(long queueId, long id) {}

    private record Lease(Holder holder, Standing.Held held) {}

    private static final class Holder {
        final ConsumerCommand.Attach attach;
        final Outlet outlet;
        final Set<Long> held = new LinkedHashSet<>();
        boolean known;
        boolean attached = true;
        long credit;
        long grantedTotal;
        long usedWindowBytes;

        Holder(ConsumerCommand.Attach attach, Outlet outlet) {
            this.attach = attach;
            this.outlet = outlet;
        }
    }

    private final Map<Long, Holder> consumers = new LinkedHashMap<>();
    private final Map<Key, Lease> leases = new HashMap<>();

    void attaching(ConsumerCommand.Attach attach, Outlet outlet) {
        consumers.put(attach.consumerId(), new Holder(attach, outlet));
    }

    /** Takes on a consumer from another shard. As after a detach, timed leases without a consumer are not tracked. */
    void adopt(Standing standing, Outlet outlet) {
        if (!standing.attached()
                && (standing.held().isEmpty() || standing.options().leaseMillis() > 0)) {
            return;
        }
        Holder holder = new Holder(
                new ConsumerCommand.Attach(standing.queueId(), standing.consumerId(), standing.options()), outlet);
        holder.known = true;
        holder.attached = standing.attached();
        holder.credit = standing.credit();
        holder.usedWindowBytes = standing.usedWindowBytes();
        consumers.put(standing.consumerId(), holder);
        for (Standing.Held held : standing.held()) {
            holder.held.add(held.entry().id());
            leases.put(new Key(standing.queueId(), held.entry().id()), new Lease(holder, held));
        }
    }

    void deliver(Packet.Deliver delivery) {
        Holder holder = consumers.get(delivery.consumerId());
        if (holder != null) {
            Handover handover = delivery.handover();
            holder.credit--;
            holder.usedWindowBytes += handover.sizeBytes();
            Lease earlier = leases.put(
                    new Key(holder.attach.queueId(), handover.id()),
                    new Lease(holder, new Standing.Held(handover.entry(), handover.token(), false, false)));
            if (earlier != null) {
                earlier.holder().held.remove(handover.id());
                forgetIfIdle(earlier.holder());
            }
            holder.held.add(handover.id());
            holder.outlet.deliver(handover, delivery.message());
        }
    }

    void starved(long consumerId, int sizeBytes) {
        Holder holder = consumers.get(consumerId);
        if (holder != null) {
            holder.outlet.starved(sizeBytes);
        }
    }

    void end(long consumerId, Refusal why) {
        Holder holder = consumers.get(consumerId);
        if (holder != null) {
            forget(holder);
            holder.outlet.ended(why);
        }
    }

    void forgetDetached(LongPredicate queueIds) {
        consumers.values().stream()
                .filter(holder -> !holder.attached && queueIds.test(holder.attach.queueId()))
                .toList()
                .forEach(this::forget);
    }

    void endAll(Refusal why) {
        List.copyOf(consumers.keySet()).forEach(consumerId -> end(consumerId, why));
    }

    /** Returns the consumer's total credit so far, which must be passed to {@link #answered} with the same command. */
    long sent(Command<?> command) {
        if (command instanceof QueueCommand.Grant grant) {
            Holder holder = consumers.get(grant.consumerId());
            if (holder != null) {
                holder.credit = Math.min(holder.credit + grant.credit(), Long.MAX_VALUE / 8);
                holder.grantedTotal += grant.credit();
                holder.usedWindowBytes -= grant.windowBytes();
            }
        } else if (command instanceof QueueCommand.Enlist enlist) {
            mark(enlist.queueId(), enlist.id(), enlist.token(), true, enlist.keepOnRollback());
        } else if (command instanceof QueueCommand.HandBack back) {
            mark(back.queueId(), back.id(), back.token(), false, false);
        }
        Holder revoked = revoked(command);
        return revoked == null ? 0 : revoked.grantedTotal;
    }

    /** Whether the command drains or revokes a consumer that has been granted more credit since. */
    boolean isOvertaken(Command<?> command, long grantedBefore) {
        Holder holder = revoked(command);
        return holder != null && holder.grantedTotal > grantedBefore;
    }

    private @Nullable Holder revoked(Command<?> command) {
        if (command instanceof QueueCommand.Drain drain) {
            return consumers.get(drain.consumerId());
        }
        return command instanceof QueueCommand.Revoke revoke ? consumers.get(revoke.consumerId()) : null;
    }

    private void mark(long queueId, long id, long token, boolean enlisted, boolean kept) {
        leases.computeIfPresent(
                new Key(queueId, id),
                (key, lease) -> lease.held().token() != token
                        ? lease
                        : new Lease(
                                lease.holder(), new Standing.Held(lease.held().entry(), token, enlisted, kept)));
    }

    void answered(Command<?> command, long grantedBefore, boolean succeeded) {
        if (command instanceof QueueCommand.Settle settle) {
            release(settle.queueId(), settle.id(), settle.token());
        } else if (command instanceof QueueCommand.SettleAndConfirm settle) {
            release(settle.queueId(), settle.id(), settle.token());
        } else if (command instanceof StoreCommand.Commit commit && succeeded) {
            releaseAccepted(commit.ops());
        } else if (command instanceof StoreCommand.Prepare prepare && succeeded) {
            releaseAccepted(prepare.ops());
        } else if (command instanceof ConsumerCommand.Attach attach) {
            consumers.computeIfPresent(attach.consumerId(), (id, holder) -> {
                holder.known = true;
                return succeeded ? holder : null;
            });
        } else if (command instanceof MoveCommand.Depart depart && succeeded) {
            Optional.ofNullable(consumers.get(depart.consumerId())).ifPresent(this::forget);
        } else if (command instanceof QueueCommand.Detach detach) {
            detached(detach);
        } else {
            Holder holder = revoked(command);
            if (holder != null) {
                holder.credit = holder.grantedTotal - grantedBefore;
            }
        }
    }

    private void releaseAccepted(List<Op> ops) {
        for (Op op : ops) {
            if (op instanceof Op.Accept accept) {
                release(accept.queueId(), accept.id(), accept.token());
            }
        }
    }

    private void detached(QueueCommand.Detach detach) {
        Holder holder = consumers.get(detach.consumerId());
        if (holder != null) {
            holder.attached = false;
            // A delivery with a timed lease may be settled on any node, so this node cannot track it.
            boolean closed =
                    detach.unsettled() != null || holder.attach.options().leaseMillis() > 0;
            for (Standing.Held held : heldBy(holder)) {
                if (!held.enlisted() && (closed || held.token() > detach.lastSeenToken())) {
                    release(detach.queueId(), held.entry().id(), held.token());
                }
            }
            forgetIfIdle(holder);
        }
    }

    private void release(long queueId, long id, long token) {
        Key key = new Key(queueId, id);
        Lease lease = leases.get(key);
        if (lease != null && lease.held().token() == token) {
            leases.remove(key);
            lease.holder().held.remove(id);
            forgetIfIdle(lease.holder());
        }
    }

    private void forgetIfIdle(Holder holder) {
        if (!holder.attached && holder.held.isEmpty()) {
            forget(holder);
        }
    }

    private void forget(Holder holder) {
        consumers.remove(holder.attach.consumerId());
        holder.held.forEach(id -> leases.remove(new Key(holder.attach.queueId(), id)));
    }

    private List<Standing.Held> heldBy(Holder holder) {
        return holder.held.stream()
                .map(id -> requireNonNull(leases.get(new Key(holder.attach.queueId(), id)))
                        .held())
                .sorted(Comparator.comparingLong(Standing.Held::token).reversed())
                .toList();
    }

    /** Detached consumers come first, since an exclusive consumer would keep them from resuming. */
    List<Standing> standings() {
        return consumers.values().stream()
                .filter(holder -> holder.known)
                .sorted(Comparator.comparing(holder -> holder.attached))
                .map(holder -> new Standing(
                        holder.attach.queueId(),
                        holder.attach.consumerId(),
                        holder.attach.options(),
                        holder.attached,
                        Math.max(0, holder.credit),
                        holder.usedWindowBytes,
                        heldBy(holder)))
                .toList();
    }
}
