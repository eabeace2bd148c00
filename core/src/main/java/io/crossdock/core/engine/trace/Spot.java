package io.crossdock.core.engine.trace;

import io.crossdock.api.Address;

/** Where one message is: an offset in a log's partition, or with a partition of -1 an id in a queue. */
public record Spot(String place, int partition, long id) {
    public static Spot inQueue(String queue, long id) {
        return new Spot(new Address.Queue(queue).toString(), -1, id);
    }

    public static Spot inLog(String log, int partition, long offset) {
        return new Spot(new Address.Log(log).toString(), partition, offset);
    }

    Spot plus(long more) {
        return new Spot(place, partition, id + more);
    }

    public String describe() {
        return partition < 0 ? "id " + id : "partition " + partition + ", offset " + id;
    }
}
