"""The models of the corpus. Each has the widths of the published model that its docstring names,
few layers and random weights. A function is called with its dtype as torch's default, or with
float32 if it trains, and returns the step to record."""

from collections.abc import Callable
from typing import NamedTuple

import diffusers
import steps
import timm
import torch
import transformers as hf
from torch import bfloat16, float16, float32, nn
from torch.nn import functional

# A real vocabulary would be most of a two-layer model. gpt2, bert and whisper keep theirs.
VOCABULARY = {"vocab_size": 4160, "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}


class Model(NamedTuple):
    kind: str
    dtype: torch.dtype
    build: Callable


MODELS = {}


def model(kind, dtype):
    return lambda build: MODELS.setdefault(build.__name__, Model(kind, dtype, build))


def decoder(config, width, hidden, heads, shared, experts_implementation=None, **more):
    sizes = {"hidden_size": width, "intermediate_size": hidden, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": heads, "num_key_value_heads": shared}
    return hf.AutoModelForCausalLM.from_config(
        config(**sizes | VOCABULARY | more), experts_implementation=experts_implementation
    )


def language_loss(net, **options):
    batch = steps.tokens(net, **options)
    labels = batch["input_ids"].masked_fill(batch["attention_mask"] == 0, -100)
    return lambda: net(**batch, labels=labels).loss


def image_loss(net, images, **options):
    labels = torch.randint(1000, images.shape[:1])
    return lambda: functional.cross_entropy(net(images), labels, **options)


@model("decoder", bfloat16)
def llama():
    """Llama 3.2 1B"""
    net = decoder(hf.LlamaConfig, 2048, 8192, 32, 8)
    return steps.generation(net, steps.tokens(net, batch=1, padding=0))


@model("decoder", float16)
def qwen3():
    """Qwen3 0.6B"""
    net = decoder(hf.Qwen3Config, 1024, 3072, 16, 8, head_dim=128)
    sampling = {"do_sample": True, "temperature": 0.6, "top_k": 20, "top_p": 0.95}
    return steps.generation(net, steps.tokens(net, left=True), repetition_penalty=1.1, **sampling)


@model("decoder", bfloat16)
def gemma3():
    """Gemma 3 270M"""
    layers = {"layer_types": ["sliding_attention", "full_attention"], "sliding_window": 16}
    net = decoder(hf.Gemma3TextConfig, 640, 2048, 4, 1, head_dim=256, **layers)
    cache = {"cache_implementation": "static", "disable_compile": True}
    return steps.generation(net, steps.tokens(net, left=True), **cache)


@model("decoder", float32)
def gpt2():
    """GPT-2 124M"""
    config = hf.GPT2Config(n_layer=2, pad_token_id=0)
    net = hf.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    return steps.generation(net, steps.tokens(net, batch=1, padding=0))


@model("mixture of experts", bfloat16)
def qwen3_moe():
    """Qwen3 30B-A3B"""
    experts = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 768}
    net = decoder(
        hf.Qwen3MoeConfig,
        2048,
        6144,
        32,
        4,
        "grouped_mm",
        head_dim=128,
        num_hidden_layers=1,
        **experts,
    )
    return steps.generation(net, steps.tokens(net, batch=1, padding=0))


def granite(count):
    experts = {"num_local_experts": count, "num_experts_per_tok": 2, "num_hidden_layers": 1}
    return decoder(hf.GraniteMoeConfig, 1024, 512, 16, 8, "eager", **experts)


@model("mixture of experts", float16)
def granite_moe():
    """Granite 3.1 1B-A400M"""
    net = granite(4)
    return steps.generation(net, steps.tokens(net, batch=1, padding=0))


@model("state space", float32)
def mamba2():
    """Mamba-2 130M"""
    sizes = {"hidden_size": 768, "num_heads": 24, "n_groups": 1, "chunk_size": 16}
    net = hf.Mamba2ForCausalLM(hf.Mamba2Config(num_hidden_layers=1, **sizes, **VOCABULARY))
    return steps.generation(net, steps.tokens(net, batch=1, padding=0))


@model("encoder-decoder", float32)
def t5():
    """T5 small"""
    config = hf.T5Config(
        num_layers=1, vocab_size=VOCABULARY["vocab_size"], decoder_start_token_id=0
    )
    net = hf.T5ForConditionalGeneration(config)
    return steps.generation(net, steps.tokens(net, batch=1, padding=0), num_beams=2)


@model("encoder", float32)
def bert():
    """BERT base"""
    net = hf.BertForSequenceClassification(hf.BertConfig(num_hidden_layers=2))
    return steps.inference(net, **steps.tokens(net))


@model("encoder", bfloat16)
def modernbert():
    """ModernBERT base"""
    config = hf.ModernBertConfig(
        num_hidden_layers=2, local_attention=16, cls_token_id=1, sep_token_id=2, **VOCABULARY
    )
    net = hf.ModernBertForMaskedLM(config)
    return steps.inference(net, **steps.tokens(net))


@model("vision transformer", float32)
def vit():
    """ViT-B/16"""
    return steps.inference(timm.create_model("vit_base_patch16_224", depth=2), steps.images(224))


@model("vision transformer", float16)
def swin():
    """Swin-T"""
    net = timm.create_model("swin_tiny_patch4_window7_224", depths=(2, 1), num_heads=(3, 6))
    return steps.inference(net, steps.images(224))


@model("multimodal", float16)
def clip():
    """CLIP ViT-B/32"""
    layers = {"num_hidden_layers": 1}
    net = hf.CLIPModel(hf.CLIPConfig(text_config=layers | VOCABULARY, vision_config=layers))
    return steps.inference(net, pixel_values=steps.images(224), **steps.tokens(net))


@model("multimodal", bfloat16)
def llava():
    """LLaVA-Interleave 0.5B"""
    sizes = {"hidden_size": 1152, "intermediate_size": 4304, "num_attention_heads": 16}
    vision = hf.SiglipVisionConfig(
        num_hidden_layers=1, image_size=56, patch_size=14, vision_use_head=False, **sizes
    )
    sizes = {"hidden_size": 1024, "intermediate_size": 2816, "num_attention_heads": 16}
    text = hf.Qwen2Config(num_hidden_layers=1, num_key_value_heads=16, **sizes, **VOCABULARY)
    features = {"vision_feature_layer": -1, "vision_feature_select_strategy": "full"}
    config = hf.LlavaConfig(vision_config=vision, text_config=text, image_token_index=3, **features)
    net = hf.LlavaForConditionalGeneration(config)
    prompt = steps.tokens(net, batch=1, padding=0)
    prompt["input_ids"][:, 2:18] = 3
    return steps.generation(net, prompt | {"pixel_values": steps.images(56)})


@model("CNN", float32)
def resnet():
    """ResNet-50"""
    return steps.inference(timm.create_model("resnet50", layers=(1, 1, 1, 1)), steps.images(224))


@model("CNN", bfloat16)
def convnext():
    """ConvNeXt V2 T"""
    net = timm.create_model("convnextv2_tiny", depths=(1, 1, 1, 1))
    last = {"memory_format": torch.channels_last}
    return steps.inference(net.to(**last), steps.images(128).to(**last))


@model("CNN", float16)
def mobilenet():
    """MobileNetV3 small"""
    return steps.inference(timm.create_model("mobilenetv3_small_100"), steps.images(128))


@model("detection", float32)
def rt_detr():
    """RT-DETRv2 R18"""
    stages = {"hidden_sizes": [64, 128, 256, 512], "depths": [1, 1, 1, 1], "layer_type": "basic"}
    config = hf.RTDetrV2Config(
        backbone_config=hf.RTDetrResNetConfig(out_indices=[2, 3, 4], **stages),
        encoder_in_channels=[128, 256, 512],
        hidden_expansion=0.5,
        decoder_layers=2,
        num_labels=80,
    )
    return steps.inference(hf.RTDetrV2ForObjectDetection(config), steps.images(128))


@model("segmentation", float32)
def segformer():
    """SegFormer B0"""
    config = hf.SegformerConfig(depths=[1, 1, 1, 1], num_labels=150)
    return steps.inference(hf.SegformerForSemanticSegmentation(config), steps.images(128))


@model("diffusion", float16)
def stable_diffusion():
    """Stable Diffusion 1.5's U-Net"""
    net = diffusers.UNet2DConditionModel(
        block_out_channels=(320, 640),
        down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
        up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
        layers_per_block=1,
        cross_attention_dim=768,
    )
    text, latents = torch.randn(2, 77, 768), steps.images(8, channels=4)
    scheduler = diffusers.DDIMScheduler(clip_sample=False)
    return steps.denoising(net, scheduler, latents, lambda x, time: net(x, time, text).sample)


@model("diffusion", bfloat16)
def mmdit():
    """Stable Diffusion 3 medium's transformer"""
    sizes = {"num_attention_heads": 24, "caption_projection_dim": 1536, "pos_embed_max_size": 32}
    net = diffusers.SD3Transformer2DModel(sample_size=16, num_layers=1, **sizes).to(bfloat16)
    text, pooled = torch.randn(2, steps.SEQUENCE, 4096), torch.randn(2, 2048)
    scheduler = diffusers.FlowMatchEulerDiscreteScheduler()
    latents = steps.images(8, channels=16)
    return steps.denoising(net, scheduler, latents, lambda x, time: net(x, text, pooled, time)[0])


@model("diffusion", float32)
def vae():
    """Stable Diffusion's autoencoder"""
    net = diffusers.AutoencoderKL(
        block_out_channels=(128, 256),
        down_block_types=("DownEncoderBlock2D",) * 2,
        up_block_types=("UpDecoderBlock2D",) * 2,
    )
    return steps.inference(net, steps.images(32), sample_posterior=True)


@model("speech", float16)
def whisper():
    """Whisper tiny"""
    config = hf.WhisperConfig(encoder_layers=1, decoder_layers=1, max_source_positions=250)
    net = hf.WhisperForConditionalGeneration(config)
    return steps.generation(net, {"input_features": torch.randn(1, 80, 500)})


def wav2vec2_base(**options):
    return hf.Wav2Vec2ForCTC(hf.Wav2Vec2Config(num_hidden_layers=1, **options))


@model("speech", float32)
def wav2vec2():
    """wav2vec 2.0 base"""
    return steps.inference(wav2vec2_base(), torch.randn(1, 8000))


class Dlrm(nn.Module):
    """Written here, since none of the three libraries has a recommender."""

    ROWS, WIDTH, DENSE, BATCH = (9973, 1543, 63), 128, 13, 64

    def __init__(self):
        super().__init__()
        self.tables = nn.ModuleList(nn.EmbeddingBag(n, self.WIDTH, mode="sum") for n in self.ROWS)
        vectors = len(self.ROWS) + 1
        self.register_buffer("pairs", torch.tril_indices(vectors, vectors, -1))
        self.bottom = self.layers(self.DENSE, 512, 256, self.WIDTH)
        self.top = self.layers(self.WIDTH + self.pairs.shape[1], 1024, 512, 256, 1)[:-1]

    @staticmethod
    def layers(*widths):
        linears = map(nn.Linear, widths, widths[1:])
        return nn.Sequential(*(each for linear in linears for each in (linear, nn.ReLU())))

    def sample(self):
        lengths = torch.randint(1, 6, (self.BATCH,))
        ids = [torch.randint(rows, (int(lengths.sum()),)) for rows in self.ROWS]
        return torch.rand(self.BATCH, self.DENSE), ids, lengths.cumsum(0) - lengths

    def forward(self, dense, ids, offsets):
        own = self.bottom(torch.log1p(dense))
        bags = [table(each, offsets) for table, each in zip(self.tables, ids, strict=True)]
        vectors = torch.stack([own, *bags], 1)
        products = (vectors @ vectors.mT)[:, self.pairs[0], self.pairs[1]]
        return self.top(torch.cat([own, products], 1)).squeeze(1).sigmoid()


@model("recommender", float32)
def dlrm():
    """DLRM"""
    net = Dlrm()
    return steps.inference(net, *net.sample())


@model("decoder", bfloat16)
def llama_training():
    """SmolLM2 135M"""
    net = decoder(hf.LlamaConfig, 576, 1536, 9, 3, num_hidden_layers=1, tie_word_embeddings=True)
    loss = language_loss(net, padding=0)
    return steps.training(net, loss, steps.FUSED_ADAMW, autocast=bfloat16, clip=True)


@model("mixture of experts", bfloat16)
def granite_moe_training():
    """Granite 3.1 1B-A400M"""
    net = granite(3).to(bfloat16)
    net.config.output_router_logits = True
    return steps.training(net, language_loss(net, batch=1, padding=0), steps.SGD)


@model("encoder", float16)
def bert_training():
    """MiniLM L6"""
    sizes = {"hidden_size": 384, "intermediate_size": 1536, "num_hidden_layers": 1}
    config = hf.BertConfig(attention_probs_dropout_prob=0.0, **sizes, **VOCABULARY)
    net = hf.BertForMaskedLM(config)
    return steps.training(net, language_loss(net), steps.ADAMW, autocast=float16, clip=True)


@model("vision transformer", float32)
def vit_training():
    """ViT-S/16"""
    net = timm.create_model("vit_small_patch16_224", depth=2, img_size=96, drop_path_rate=0.1)
    loss = image_loss(net, steps.images(96, batch=2), label_smoothing=0.1)
    return steps.training(net, loss, steps.ADAMW)


@model("CNN", float32)
def resnet_training():
    """ResNet-18"""
    net = timm.create_model("resnet18", layers=(1, 1, 1, 1))
    return steps.training(net, image_loss(net, steps.images(96, batch=2)), steps.SGD)


@model("diffusion", bfloat16)
def ddpm_training():
    """DDPM's U-Net for CIFAR-10"""
    net = diffusers.UNet2DModel(
        block_out_channels=(128, 256),
        down_block_types=("DownBlock2D", "AttnDownBlock2D"),
        up_block_types=("AttnUpBlock2D", "UpBlock2D"),
        layers_per_block=1,
        attention_head_dim=None,
    )
    scheduler, images = diffusers.DDPMScheduler(), steps.images(8, batch=2)

    def loss():
        noise, times = torch.randn_like(images), torch.randint(1000, (2,))
        return functional.mse_loss(net(scheduler.add_noise(images, noise, times), times)[0], noise)

    return steps.training(net, loss, steps.FUSED_ADAMW, autocast=bfloat16)


@model("speech", float32)
def wav2vec2_training():
    """wav2vec 2.0 base"""
    net = wav2vec2_base(attention_dropout=0.0, layerdrop=0.0, mask_time_length=2)
    net.freeze_feature_encoder()
    sound, labels = torch.randn(1, 8000), torch.randint(1, 32, (1, 7))
    return steps.training(net, lambda: net(sound, labels=labels).loss, steps.SGD)


@model("recommender", float32)
def dlrm_training():
    """DLRM"""
    net = Dlrm()
    batch, clicks = net.sample(), torch.randint(2, (net.BATCH,)).float()
    return steps.training(
        net, lambda: functional.binary_cross_entropy(net(*batch), clicks), steps.PLAIN_ADAGRAD
    )
