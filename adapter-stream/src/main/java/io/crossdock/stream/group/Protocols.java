package io.crossdock.stream.group;

import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** How the members of a group agree on a protocol, which for consumers names an assignor. */
final class Protocols {
    private Protocols() {}

    static boolean allSpeak(Collection<Member> members, String protocol) {
        return members.stream().allMatch(member -> member.protocols.containsKey(protocol));
    }

    /** Each member votes for its favourite among those that all speak. */
    static String elect(Collection<Member> members) {
        Set<String> common = new HashSet<>(members.iterator().next().protocols.keySet());
        members.forEach(member -> common.retainAll(member.protocols.keySet()));
        Map<String, Integer> votes = new LinkedHashMap<>();
        for (Member member : members) {
            member.protocols.keySet().stream()
                    .filter(common::contains)
                    .findFirst()
                    .ifPresent(name -> votes.merge(name, 1, Integer::sum));
        }
        return Collections.max(votes.entrySet(), Map.Entry.comparingByValue()).getKey();
    }
}
