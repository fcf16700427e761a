<?xml version="1.0"?>
<allocations>
  <defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>
  <defaultFairSharePreemptionTimeout>30</defaultFairSharePreemptionTimeout>
  <queue name="research"/>
  <queue name="prod"/>
</allocations>
