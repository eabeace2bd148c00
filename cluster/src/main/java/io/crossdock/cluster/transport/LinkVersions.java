package io.crossdock.cluster.transport;

/**
 * The versions of the link that a release speaks. Two nodes use the newest that both have, so a cluster is upgraded one
 * node at a time as long as each release keeps the newest version of the one before. Version 1 had no such agreement.
 */
public record LinkVersions(int oldest, int newest) {
    public static final LinkVersions CURRENT = new LinkVersions(2, 2);

    /** Returns zero if they have none in common. */
    int agreeWith(LinkVersions other) {
        int version = Math.min(newest, other.newest);
        return version >= Math.max(oldest, other.oldest) ? version : 0;
    }

    @Override
    public String toString() {
        return oldest == newest ? "version " + newest : "the versions " + oldest + " to " + newest;
    }
}
