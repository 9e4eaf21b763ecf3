// Generated from @pulumi/kubernetes by `npm run generate`.

/** Each type's fields, as `name:type`. */
export const KUBERNETES_FIELDS: Readonly<Record<string, string>> = {
  PodSpec:
    "activeDeadlineSeconds:number affinity:Affinity automountServiceAccountToken:boolean containers:Container[] dnsConfig:PodDNSConfig dnsPolicy:string enableServiceLinks:boolean ephemeralContainers:EphemeralContainer[] evictionResponders:EvictionResponder[] hostAliases:HostAlias[] hostIPC:boolean hostNetwork:boolean hostPID:boolean hostUsers:boolean hostname:string hostnameOverride:string imagePullSecrets:LocalObjectReference[] initContainers:Container[] nodeName:string nodeSelector:map os:PodOS overhead:map preemptionPolicy:string priority:number priorityClassName:string readinessGates:PodReadinessGate[] resourceClaims:PodResourceClaim[] resources:ResourceRequirements restartPolicy:string runtimeClassName:string schedulerName:string schedulingGates:PodSchedulingGate[] schedulingGroup:PodSchedulingGroup securityContext:PodSecurityContext serviceAccount:string serviceAccountName:string setHostnameAsFQDN:boolean shareProcessNamespace:boolean subdomain:string terminationGracePeriodSeconds:number tolerations:Toleration[] topologySpreadConstraints:TopologySpreadConstraint[] volumes:Volume[] workloadRef:WorkloadReference",
  Affinity: "nodeAffinity:NodeAffinity podAffinity:PodAffinity podAntiAffinity:PodAntiAffinity",
  Container:
    "args:string[] command:string[] env:EnvVar[] envFrom:EnvFromSource[] image:string imagePullPolicy:string lifecycle:Lifecycle livenessProbe:Probe name:string ports:ContainerPort[] readinessProbe:Probe resizePolicy:ContainerResizePolicy[] resources:ResourceRequirements restartPolicy:string restartPolicyRules:ContainerRestartRule[] securityContext:SecurityContext startupProbe:Probe stdin:boolean stdinOnce:boolean terminationMessagePath:string terminationMessagePolicy:string tty:boolean volumeDevices:VolumeDevice[] volumeMounts:VolumeMount[] workingDir:string",
  PodDNSConfig: "nameservers:string[] options:PodDNSConfigOption[] searches:string[]",
  EphemeralContainer:
    "args:string[] command:string[] env:EnvVar[] envFrom:EnvFromSource[] image:string imagePullPolicy:string lifecycle:Lifecycle livenessProbe:Probe name:string ports:ContainerPort[] readinessProbe:Probe resizePolicy:ContainerResizePolicy[] resources:ResourceRequirements restartPolicy:string restartPolicyRules:ContainerRestartRule[] securityContext:SecurityContext startupProbe:Probe stdin:boolean stdinOnce:boolean targetContainerName:string terminationMessagePath:string terminationMessagePolicy:string tty:boolean volumeDevices:VolumeDevice[] volumeMounts:VolumeMount[] workingDir:string",
  EvictionResponder: "name:string priority:number",
  HostAlias: "hostnames:string[] ip:string",
  LocalObjectReference: "name:string",
  PodOS: "name:string",
  PodReadinessGate: "conditionType:string",
  PodResourceClaim: "name:string resourceClaimName:string resourceClaimTemplateName:string source:ClaimSource",
  ResourceRequirements: "claims:ResourceClaim[] limits:map requests:map",
  PodSchedulingGate: "name:string",
  PodSchedulingGroup: "podGroupName:string",
  PodSecurityContext:
    "appArmorProfile:AppArmorProfile fsGroup:number fsGroupChangePolicy:string runAsGroup:number runAsNonRoot:boolean runAsUser:number seLinuxChangePolicy:string seLinuxOptions:SELinuxOptions seccompProfile:SeccompProfile supplementalGroups:number[] supplementalGroupsPolicy:string sysctls:Sysctl[] windowsOptions:WindowsSecurityContextOptions",
  Toleration: "effect:string key:string operator:string tolerationSeconds:number value:string",
  TopologySpreadConstraint:
    "labelSelector:LabelSelector matchLabelKeys:string[] maxSkew:number minDomains:number nodeAffinityPolicy:string nodeTaintsPolicy:string topologyKey:string whenUnsatisfiable:string",
  Volume:
    "awsElasticBlockStore:AWSElasticBlockStoreVolumeSource azureDisk:AzureDiskVolumeSource azureFile:AzureFileVolumeSource cephfs:CephFSVolumeSource cinder:CinderVolumeSource configMap:ConfigMapVolumeSource csi:CSIVolumeSource downwardAPI:DownwardAPIVolumeSource emptyDir:EmptyDirVolumeSource ephemeral:EphemeralVolumeSource fc:FCVolumeSource flexVolume:FlexVolumeSource flocker:FlockerVolumeSource gcePersistentDisk:GCEPersistentDiskVolumeSource gitRepo:GitRepoVolumeSource glusterfs:GlusterfsVolumeSource hostPath:HostPathVolumeSource image:ImageVolumeSource iscsi:ISCSIVolumeSource name:string nfs:NFSVolumeSource persistentVolumeClaim:PersistentVolumeClaimVolumeSource photonPersistentDisk:PhotonPersistentDiskVolumeSource portworxVolume:PortworxVolumeSource projected:ProjectedVolumeSource quobyte:QuobyteVolumeSource rbd:RBDVolumeSource scaleIO:ScaleIOVolumeSource secret:SecretVolumeSource storageos:StorageOSVolumeSource vsphereVolume:VsphereVirtualDiskVolumeSource",
  WorkloadReference: "name:string podGroup:string podGroupReplicaKey:string",
  NodeAffinity:
    "preferredDuringSchedulingIgnoredDuringExecution:PreferredSchedulingTerm[] requiredDuringSchedulingIgnoredDuringExecution:NodeSelector",
  PodAffinity:
    "preferredDuringSchedulingIgnoredDuringExecution:WeightedPodAffinityTerm[] requiredDuringSchedulingIgnoredDuringExecution:PodAffinityTerm[]",
  PodAntiAffinity:
    "preferredDuringSchedulingIgnoredDuringExecution:WeightedPodAffinityTerm[] requiredDuringSchedulingIgnoredDuringExecution:PodAffinityTerm[]",
  EnvVar: "name:string value:string valueFrom:EnvVarSource",
  EnvFromSource: "configMapRef:ConfigMapEnvSource prefix:string secretRef:SecretEnvSource",
  Lifecycle: "postStart:LifecycleHandler preStop:LifecycleHandler stopSignal:string",
  Probe:
    "exec:ExecAction failureThreshold:number grpc:GRPCAction httpGet:HTTPGetAction initialDelaySeconds:number periodSeconds:number successThreshold:number tcpSocket:TCPSocketAction terminationGracePeriodSeconds:number timeoutSeconds:number",
  ContainerPort: "containerPort:number hostIP:string hostPort:number name:string protocol:string",
  ContainerResizePolicy: "resourceName:string restartPolicy:string",
  ContainerRestartRule: "action:string exitCodes:ContainerRestartRuleOnExitCodes",
  SecurityContext:
    "allowPrivilegeEscalation:boolean appArmorProfile:AppArmorProfile capabilities:Capabilities privileged:boolean procMount:string readOnlyRootFilesystem:boolean runAsGroup:number runAsNonRoot:boolean runAsUser:number seLinuxOptions:SELinuxOptions seccompProfile:SeccompProfile windowsOptions:WindowsSecurityContextOptions",
  VolumeDevice: "devicePath:string name:string",
  VolumeMount:
    "bindMountOptions:string[] mountPath:string mountPropagation:string name:string readOnly:boolean recursiveReadOnly:string subPath:string subPathExpr:string",
  PodDNSConfigOption: "name:string value:string",
  ClaimSource: "resourceClaimName:string resourceClaimTemplateName:string",
  ResourceClaim: "name:string request:string",
  AppArmorProfile: "localhostProfile:string type:string",
  SELinuxOptions: "level:string role:string type:string user:string",
  SeccompProfile: "localhostProfile:string type:string",
  Sysctl: "name:string value:string",
  WindowsSecurityContextOptions:
    "gmsaCredentialSpec:string gmsaCredentialSpecName:string hostProcess:boolean runAsUserName:string",
  LabelSelector: "matchExpressions:LabelSelectorRequirement[] matchLabels:map",
  AWSElasticBlockStoreVolumeSource: "fsType:string partition:number readOnly:boolean volumeID:string",
  AzureDiskVolumeSource: "cachingMode:string diskName:string diskURI:string fsType:string kind:string readOnly:boolean",
  AzureFileVolumeSource: "readOnly:boolean secretName:string shareName:string",
  CephFSVolumeSource:
    "monitors:string[] path:string readOnly:boolean secretFile:string secretRef:LocalObjectReference user:string",
  CinderVolumeSource: "fsType:string readOnly:boolean secretRef:LocalObjectReference volumeID:string",
  ConfigMapVolumeSource: "defaultMode:number defaultUser:number items:KeyToPath[] name:string optional:boolean",
  CSIVolumeSource:
    "driver:string fsType:string nodePublishSecretRef:LocalObjectReference readOnly:boolean volumeAttributes:map",
  DownwardAPIVolumeSource: "defaultMode:number defaultUser:number items:DownwardAPIVolumeFile[]",
  EmptyDirVolumeSource: "medium:string mode:number sizeLimit:string",
  EphemeralVolumeSource: "readOnly:boolean volumeClaimTemplate:PersistentVolumeClaimTemplate",
  FCVolumeSource: "fsType:string lun:number readOnly:boolean targetWWNs:string[] wwids:string[]",
  FlexVolumeSource: "driver:string fsType:string options:map readOnly:boolean secretRef:LocalObjectReference",
  FlockerVolumeSource: "datasetName:string datasetUUID:string",
  GCEPersistentDiskVolumeSource: "fsType:string partition:number pdName:string readOnly:boolean",
  GitRepoVolumeSource: "directory:string repository:string revision:string",
  GlusterfsVolumeSource: "endpoints:string path:string readOnly:boolean",
  HostPathVolumeSource: "path:string type:string",
  ImageVolumeSource: "pullPolicy:string reference:string",
  ISCSIVolumeSource:
    "chapAuthDiscovery:boolean chapAuthSession:boolean fsType:string initiatorName:string iqn:string iscsiInterface:string lun:number portals:string[] readOnly:boolean secretRef:LocalObjectReference targetPortal:string",
  NFSVolumeSource: "path:string readOnly:boolean server:string",
  PersistentVolumeClaimVolumeSource: "claimName:string readOnly:boolean",
  PhotonPersistentDiskVolumeSource: "fsType:string pdID:string",
  PortworxVolumeSource: "fsType:string readOnly:boolean volumeID:string",
  ProjectedVolumeSource: "defaultMode:number defaultUser:number sources:VolumeProjection[]",
  QuobyteVolumeSource: "group:string readOnly:boolean registry:string tenant:string user:string volume:string",
  RBDVolumeSource:
    "fsType:string image:string keyring:string monitors:string[] pool:string readOnly:boolean secretRef:LocalObjectReference user:string",
  ScaleIOVolumeSource:
    "fsType:string gateway:string protectionDomain:string readOnly:boolean secretRef:LocalObjectReference sslEnabled:boolean storageMode:string storagePool:string system:string volumeName:string",
  SecretVolumeSource: "defaultMode:number defaultUser:number items:KeyToPath[] optional:boolean secretName:string",
  StorageOSVolumeSource:
    "fsType:string readOnly:boolean secretRef:LocalObjectReference volumeName:string volumeNamespace:string",
  VsphereVirtualDiskVolumeSource: "fsType:string storagePolicyID:string storagePolicyName:string volumePath:string",
  PreferredSchedulingTerm: "preference:NodeSelectorTerm weight:number",
  NodeSelector: "nodeSelectorTerms:NodeSelectorTerm[]",
  WeightedPodAffinityTerm: "podAffinityTerm:PodAffinityTerm weight:number",
  PodAffinityTerm:
    "labelSelector:LabelSelector matchLabelKeys:string[] mismatchLabelKeys:string[] namespaceSelector:LabelSelector namespaces:string[] topologyKey:string",
  EnvVarSource:
    "configMapKeyRef:ConfigMapKeySelector fieldRef:ObjectFieldSelector fileKeyRef:FileKeySelector resourceFieldRef:ResourceFieldSelector secretKeyRef:SecretKeySelector",
  ConfigMapEnvSource: "name:string optional:boolean",
  SecretEnvSource: "name:string optional:boolean",
  LifecycleHandler: "exec:ExecAction httpGet:HTTPGetAction sleep:SleepAction tcpSocket:TCPSocketAction",
  ExecAction: "command:string[]",
  GRPCAction: "mode:string port:number service:string",
  HTTPGetAction: "host:string httpHeaders:HTTPHeader[] path:string port:number|string protocol:string scheme:string",
  TCPSocketAction: "host:string port:number|string",
  ContainerRestartRuleOnExitCodes: "operator:string values:number[]",
  Capabilities: "add:string[] drop:string[]",
  LabelSelectorRequirement: "key:string operator:string values:string[]",
  KeyToPath: "key:string mode:number path:string user:number",
  DownwardAPIVolumeFile:
    "fieldRef:ObjectFieldSelector mode:number path:string resourceFieldRef:ResourceFieldSelector user:number",
  PersistentVolumeClaimTemplate: "metadata:ObjectMeta spec:PersistentVolumeClaimSpec",
  VolumeProjection:
    "clusterTrustBundle:ClusterTrustBundleProjection configMap:ConfigMapProjection downwardAPI:DownwardAPIProjection podCertificate:PodCertificateProjection secret:SecretProjection serviceAccountToken:ServiceAccountTokenProjection",
  NodeSelectorTerm: "matchExpressions:NodeSelectorRequirement[] matchFields:NodeSelectorRequirement[]",
  ConfigMapKeySelector: "key:string name:string optional:boolean",
  ObjectFieldSelector: "apiVersion:string fieldPath:string",
  FileKeySelector: "key:string optional:boolean path:string volumeName:string",
  ResourceFieldSelector: "containerName:string divisor:string resource:string",
  SecretKeySelector: "key:string name:string optional:boolean",
  SleepAction: "seconds:number",
  HTTPHeader: "name:string value:string",
  ObjectMeta:
    "annotations:map clusterName:string creationTimestamp:string deletionGracePeriodSeconds:number deletionTimestamp:string finalizers:string[] generateName:string generation:number labels:map managedFields:ManagedFieldsEntry[] name:string namespace:string ownerReferences:OwnerReference[] resourceVersion:string selfLink:string uid:string",
  PersistentVolumeClaimSpec:
    "accessModes:string[] dataSource:TypedLocalObjectReference dataSourceRef:TypedObjectReference resources:VolumeResourceRequirements selector:LabelSelector storageClassName:string volumeAttributesClassName:string volumeMode:string volumeName:string",
  ClusterTrustBundleProjection:
    "labelSelector:LabelSelector name:string optional:boolean path:string signerName:string user:number",
  ConfigMapProjection: "items:KeyToPath[] name:string optional:boolean",
  DownwardAPIProjection: "items:DownwardAPIVolumeFile[]",
  PodCertificateProjection:
    "certificateChainPath:string credentialBundlePath:string keyPath:string keyType:string maxExpirationSeconds:number signerName:string user:number userAnnotations:map",
  SecretProjection: "items:KeyToPath[] name:string optional:boolean",
  ServiceAccountTokenProjection: "audience:string expirationSeconds:number path:string user:number",
  NodeSelectorRequirement: "key:string operator:string values:string[]",
  ManagedFieldsEntry:
    "apiVersion:string fieldsType:string fieldsV1:any manager:string operation:string subresource:string time:string",
  OwnerReference: "apiVersion:string blockOwnerDeletion:boolean controller:boolean kind:string name:string uid:string",
  TypedLocalObjectReference: "apiGroup:string kind:string name:string",
  TypedObjectReference: "apiGroup:string kind:string name:string namespace:string",
  VolumeResourceRequirements: "limits:map requests:map",
};
