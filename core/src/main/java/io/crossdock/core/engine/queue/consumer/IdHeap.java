package io.crossdock.core.engine.queue.consumer;

import java.util.Arrays;

/** Ids by ascending rank and then id, in two arrays, since a million may wait here. */
public final class IdHeap {
    private static final int MIN_CAPACITY = 2;

    private long[] ranks = new long[MIN_CAPACITY];
    private long[] ids = new long[MIN_CAPACITY];
    private int size;

    public boolean isEmpty() {
        return size == 0;
    }

    public int size() {
        return size;
    }

    public long firstRank() {
        return ranks[0];
    }

    public long firstId() {
        return ids[0];
    }

    public void add(long rank, long id) {
        if (size == ids.length) {
            resize(size * 2);
        }
        int at = size++;
        while (at > 0 && isBefore(rank, id, (at - 1) / 2)) {
            at = move((at - 1) / 2, at);
        }
        ranks[at] = rank;
        ids[at] = id;
    }

    public long removeFirst() {
        long first = ids[0];
        size--;
        int at = 0;
        for (int child = 1; child < size; child = 2 * at + 1) {
            if (child + 1 < size && isBefore(ranks[child + 1], ids[child + 1], child)) {
                child++;
            }
            if (isBefore(ranks[size], ids[size], child)) {
                break;
            }
            at = move(child, at);
        }
        move(size, at);
        if (size < ids.length / 4 && ids.length > 64) {
            resize(ids.length / 2);
        }
        return first;
    }

    private boolean isBefore(long rank, long id, int index) {
        return rank < ranks[index] || (rank == ranks[index] && id < ids[index]);
    }

    private int move(int from, int to) {
        ranks[to] = ranks[from];
        ids[to] = ids[from];
        return from;
    }

    private void resize(int capacity) {
        ranks = Arrays.copyOf(ranks, capacity);
        ids = Arrays.copyOf(ids, capacity);
    }
}
