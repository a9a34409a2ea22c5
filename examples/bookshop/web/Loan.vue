<template>
  <button @click="giveBack(id)">Return</button>
  <button @click="renew(id)">Renew</button>
</template>

<script setup lang="ts">
import { giveBack, renew } from "./client";

defineProps<{ id: number }>();
</script>
