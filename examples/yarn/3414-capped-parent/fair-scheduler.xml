<?xml version="1.0"?>
<allocations>
  <queue name="capped">
    <maxResources>20480 mb, 100 vcores</maxResources>
    <queue name="early"/>
    <queue name="late"/>
  </queue>
  <queue name="reports"/>
  <queue name="bystander"/>
  <defaultFairSharePreemptionTimeout>30</defaultFairSharePreemptionTimeout>
</allocations>
