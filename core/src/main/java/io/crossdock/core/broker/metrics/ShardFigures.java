package io.crossdock.core.broker.metrics;

import io.crossdock.api.admin.Nodes;

/** Whether the node is ready, and how each shard stands. These are the figures that the readiness answer has too. */
public final class ShardFigures {
    private ShardFigures() {}

    /** The whole scrape of a node that does not serve. */
    public static String whileWaiting(Nodes.Status status) {
        Scrape out = new Scrape();
        add(out, false, status);
        return out.print();
    }

    /** The whole scrape of a standby. It leaves out {@code ready}, since a standby is not down. */
    public static String ofStandby(double lagSeconds, long lagMessages) {
        Scrape out = new Scrape();
        addLag(out, lagSeconds, lagMessages);
        return out.print();
    }

    static void addLag(Scrape out, double seconds, long messages) {
        out.gauge("standby.lag.seconds", "The age of a standby's copy. Zero on a broker that serves.", seconds);
        out.gauge(
                "standby.lag.messages", "The messages that a standby lacked when it last asked its primary.", messages);
    }

    static void add(Scrape out, boolean ready, Nodes.Status status) {
        out.gauge("ready", "Whether the node can serve.", ready ? 1 : 0);
        out.gauge("failures.tolerated", "How many more nodes may fail.", status.failuresTolerated());
        for (Nodes.Shard shard : status.shards()) {
            Scrape of = out.with("shard", shard.name());
            of.gauge("shard.leader", "The node that leads the shard, or 0 if none does.", shard.leader());
            of.gauge("shard.majority", "Whether a majority of its replicas answers.", shard.majority() ? 1 : 0);
            for (Nodes.Copy copy : shard.replicas()) {
                int caughtUp = copy.state() == Nodes.CopyState.CAUGHT_UP ? 1 : 0;
                of.with("replica", String.valueOf(copy.node()))
                        .gauge("shard.caught.up", "Whether that node's replica is caught up.", caughtUp);
            }
        }
    }
}
