/** ActiveMQ's cron and repeating schedules, and their management. */
@NullMarked
package io.crossdock.jms.schedule;

import org.jspecify.annotations.NullMarked;
